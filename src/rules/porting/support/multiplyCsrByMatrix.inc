#ifndef HAVE_MULTIPLY_CSR_BY_MATRIX
#define HAVE_MULTIPLY_CSR_BY_MATRIX
/* C = alpha * op(A) * op(B) + beta * C, as cusparse<t>csrmm2 computed it. A has m rows and k columns. */
static __inline cusparseStatus_t multiplyCsrByMatrix(cudaDataType type, cusparseHandle_t handle, cusparseOperation_t opA,
                                                     cusparseOperation_t opB, int m, int n, int k, int nnz,
                                                     const void* alpha, cusparseMatDescr_t descr, const void* values,
                                                     const int* rows, const int* columns, const void* b, int ldb,
                                                     const void* beta, void* c, int ldc) {
  const int plainA = opA == CUSPARSE_OPERATION_NON_TRANSPOSE, plainB = opB == CUSPARSE_OPERATION_NON_TRANSPOSE;
  const int inner = plainA ? k : m;
  cusparseSpMatDescr_t matrix = 0;
  cusparseDnMatDescr_t in = 0, out = 0;
  size_t size = 0;
  void* buffer = 0;
  cusparseStatus_t status;
  if (cusparseGetMatType(descr) != CUSPARSE_MATRIX_TYPE_GENERAL) return CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED;
  status = cusparseCreateCsr(&matrix, m, k, nnz, (void*)rows, (void*)columns, (void*)values, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, cusparseGetMatIndexBase(descr), type);
  if (!status)
    status = cusparseCreateDnMat(&in, plainB ? inner : n, plainB ? n : inner, ldb, (void*)b, type, CUSPARSE_ORDER_COL);
  if (!status) status = cusparseCreateDnMat(&out, plainA ? m : k, n, ldc, c, type, CUSPARSE_ORDER_COL);
  if (!status)
    status = cusparseSpMM_bufferSize(handle, opA, opB, alpha, matrix, in, beta, out, type, CUSPARSE_SPMM_ALG_DEFAULT, &size);
  if (!status && cudaMalloc(&buffer, size) != cudaSuccess) status = CUSPARSE_STATUS_ALLOC_FAILED;
  if (!status)
    status = cusparseSpMM(handle, opA, opB, alpha, matrix, in, beta, out, type, CUSPARSE_SPMM_ALG_DEFAULT, buffer);
  cudaFree(buffer);
  if (out) cusparseDestroyDnMat(out);
  if (in) cusparseDestroyDnMat(in);
  if (matrix) cusparseDestroySpMat(matrix);
  return status;
}
#endif
