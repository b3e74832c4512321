#ifndef HAVE_MULTIPLY_CSR
#define HAVE_MULTIPLY_CSR
/* y = alpha * op(A) * x + beta * y, as cusparse<t>csrmv computed it. In a hot loop, keep the descriptors and the
   buffer between calls. */
static __inline cusparseStatus_t multiplyCsr(cudaDataType type, cusparseHandle_t handle, cusparseOperation_t op, int m,
                                             int n, int nnz, const void* alpha, cusparseMatDescr_t descr,
                                             const void* values, const int* rows, const int* columns, const void* x,
                                             const void* beta, void* y) {
  const int plain = op == CUSPARSE_OPERATION_NON_TRANSPOSE;
  cusparseSpMatDescr_t matrix = 0;
  cusparseDnVecDescr_t in = 0, out = 0;
  cudaStream_t stream = 0;
  size_t size = 0;
  void* buffer = 0;
  cusparseStatus_t status;
  if (cusparseGetMatType(descr) != CUSPARSE_MATRIX_TYPE_GENERAL) return CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED;
  /* csrmv went by the rows alone, and took a wrong nnz. */
  cusparseGetStream(handle, &stream);
  cudaMemcpyAsync(&nnz, rows + m, sizeof nnz, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  nnz -= cusparseGetMatIndexBase(descr) == CUSPARSE_INDEX_BASE_ONE;
  status = cusparseCreateCsr(&matrix, m, n, nnz, (void*)rows, (void*)columns, (void*)values, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, cusparseGetMatIndexBase(descr), type);
  if (!status) status = cusparseCreateDnVec(&in, plain ? n : m, (void*)x, type);
  if (!status) status = cusparseCreateDnVec(&out, plain ? m : n, y, type);
  if (!status)
    status = cusparseSpMV_bufferSize(handle, op, alpha, matrix, in, beta, out, type, CUSPARSE_SPMV_ALG_DEFAULT, &size);
  if (!status && cudaMalloc(&buffer, size) != cudaSuccess) status = CUSPARSE_STATUS_ALLOC_FAILED;
  if (!status) status = cusparseSpMV(handle, op, alpha, matrix, in, beta, out, type, CUSPARSE_SPMV_ALG_DEFAULT, buffer);
  cudaFree(buffer);
  if (out) cusparseDestroyDnVec(out);
  if (in) cusparseDestroyDnVec(in);
  if (matrix) cusparseDestroySpMat(matrix);
  return status;
}
#endif
