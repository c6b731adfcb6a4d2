// cuBLAS's types, for declarations outside host functions.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef enum { CUBLAS_STATUS_SUCCESS } cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_32F = 68 } cublasComputeType_t;
typedef struct cublasContext* cublasHandle_t;
