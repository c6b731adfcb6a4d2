// Moves particles that are structs, by rules that are passed in a struct and chosen by a switch.
struct Particle {
    float3 position, velocity;
    __device__ void drift(float time) {
        position = {position.x + velocity.x * time, position.y + velocity.y * time, position.z + velocity.z * time};
    }
};
struct Rules {
    signed char steps;
    double time;
    const int* kinds;
    float pull[3];
};

template <class Action>
__device__ void repeat(int times, Action action) {
    while (times--)
        action();
}

__global__ void particles(Particle* all, Rules rules) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    Particle p = all[i];
    rules.time /= rules.steps;
    repeat(rules.steps, [&] {
        switch (rules.kinds[i]) {
        case 0: return;
        case 1: p.velocity.x += rules.pull[i % 3];
        case 2: p.velocity.y -= 1; break;
        default: p.velocity.z *= 0.5f;
        }
        p.drift(rules.time);
    });
    all[i] = p;
}
