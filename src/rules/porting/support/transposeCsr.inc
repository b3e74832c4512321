#ifndef HAVE_TRANSPOSE_CSR
#define HAVE_TRANSPOSE_CSR
/* As cusparse<t>csr2csc. */
static __inline cusparseStatus_t transposeCsr(cudaDataType type, cusparseHandle_t handle, int m, int n, int nnz,
                                              const void* values, const int* rows, const int* columns, void* cscValues,
                                              int* cscRows, int* cscColumns, cusparseAction_t action,
                                              cusparseIndexBase_t base) {
  size_t size = 0;
  void* buffer = 0;
  cusparseStatus_t status = cusparseCsr2cscEx2_bufferSize(handle, m, n, nnz, values, rows, columns, cscValues, cscColumns,
                                                          cscRows, type, action, base, CUSPARSE_CSR2CSC_ALG1, &size);
  if (!status && cudaMalloc(&buffer, size) != cudaSuccess) status = CUSPARSE_STATUS_ALLOC_FAILED;
  if (!status)
    status = cusparseCsr2cscEx2(handle, m, n, nnz, values, rows, columns, cscValues, cscColumns, cscRows, type, action,
                                base, CUSPARSE_CSR2CSC_ALG1, buffer);
  cudaFree(buffer);
  return status;
}
#endif
