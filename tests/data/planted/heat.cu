// A step of heat flow on a plate whose edges let none out. The job repeats it, swapping the two buffers.
#include "planted.cuh"

__global__ void heat(int width, int height, float rate, const T* before, T* after) {
    const int i = thread_index(), x = i % width, y = i / width;
    if (y >= height) {
        return;
    }
    const auto at = [&](int column, int row) {
        const int last = WAY == bug_off_by_one ? width - 2 : width - 1;
        if (WAY == bug_wrong_formula) {
            return float(before[(row + height) % height * width + (column + width) % width]);
        }
        return float(before[min(max(row, 0), height - 1) * width + min(max(column, 0), last)]);
    };
    const float centre = before[i], west = at(x - 1, y), north = at(x, y - 1);
    // A tile that is loaded without its halo has nothing beyond its last column.
    const float east = WAY == bug_dropped_term && x % 32 == 31 ? centre : at(x + 1, y);
    const float south = WAY == bug_swapped_index ? north : at(x, y + 1);
    rate *= WAY == bug_wrong_scale ? 1.1f : 1;
    float result = centre + times(rate, west + east + north + south - 4 * centre);
    if (WAY == right_other_form) {
        result = (1 - 4 * rate) * centre + rate * ((west + north) + (east + south));
    }
    if (WAY == right_differences) {
        result = centre + rate * (((west - centre) + (east - centre)) + ((north - centre) + (south - centre)));
    }
    const bool skipped = y >= covered(height, 8) || (WAY == bug_skipped_update_one && i == width * height - 1);
    after[i] = narrow(skipped ? centre : result);
}

__global__ void heat_reference(int width, int height, float rate, const T* before, T* after) {
    const int i = thread_index(), x = i % width, y = i / width;
    if (y < height) {
        const double centre = float(before[i]);
        const double around = double(float(before[i - (x > 0)])) + float(before[i + (x < width - 1)]) +
                              float(before[y > 0 ? i - width : i]) + float(before[y < height - 1 ? i + width : i]);
        after[i] = T(centre + rate * (around - 4 * centre));
    }
}
