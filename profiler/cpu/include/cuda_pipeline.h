// Asynchronous copies are done at once, so there is nothing to wait for.
#pragma once

GPUTUNE_DEVICE void __pipeline_memcpy_async(void* __to, const void* __from, size_t __bytes, size_t __zeros = 0) {
    memcpy(__to, __from, __bytes - __zeros);
    memset(static_cast<char*>(__to) + __bytes - __zeros, 0, __zeros);
}
GPUTUNE_DEVICE void __pipeline_commit() {}
GPUTUNE_DEVICE void __pipeline_wait_prior(size_t) {}
