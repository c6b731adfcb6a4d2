// The accelerations of bodies under softened gravity, with a thread for each axis of each. The masses span two decades.
#include "planted.cuh"

__global__ void nbody(int n, float softening, const T* position, const T* mass, float* acceleration) {
    const int i = thread_index(), body = i / 3, axis = i % 3;
    if (body >= n) {
        return;
    }
    softening *= WAY == bug_wrong_scale ? 1.01f : 1;
    acceleration[i] = sum_of(WAY == bug_off_by_one, covered(n, 32), 1, [&](int other) {
        const auto apart = [&](int along) {
            return float(position[3 * other + along]) - float(position[3 * body + along]);
        };
        const float square =
            times(apart(0), apart(0)) + times(apart(1), apart(1)) + times(apart(2), apart(2)) + softening;
        const float inverse = WAY == bug_low_precision ? in_half(inverse_root(square)) : inverse_root(square);
        const float cube = WAY == right_other_form ? 1 / (square * sqrtf(square)) : inverse * inverse * inverse;
        const float pull = float(mass[WAY == bug_swapped_index ? body : other]) * cube;
        const bool dropped = (WAY == bug_small_values_flushed && pull < 2e-3f) ||
                             (WAY == bug_dropped_term_one && body == n - 1 && other == n - 2);
        return dropped ? 0 : times(WAY == bug_wrong_sign && axis == 2 ? -pull : pull, apart(axis));
    });
}

__global__ void nbody_reference(int n, float softening, const T* position, const T* mass, float* acceleration) {
    const int i = thread_index(), body = i / 3;
    if (body < n) {
        double sum = 0;
        for (int other = 0; other < n; ++other) {
            const auto apart = [&](int along) {
                return double(float(position[3 * other + along])) - float(position[3 * body + along]);
            };
            const double square = apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2) + softening;
            sum += float(mass[other]) * apart(i % 3) / (square * sqrt(square));
        }
        acceleration[i] = float(sum);
    }
}
