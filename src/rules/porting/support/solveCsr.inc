#ifndef HAVE_SOLVE_CSR
#define HAVE_SOLVE_CSR
#include <stdlib.h>
/* cuSPARSE's first triangular solver, on cusparseSpSV. That needs the triangle for its analysis, which the old
   calls gave only with each solve. So a solve makes the analysis, and keeps it for the next. */
typedef struct csrSolveInfo {
  int nnz, kind;
  const void *values, *rows, *columns;
  cusparseSpMatDescr_t matrix;
  cusparseSpSVDescr_t analysis;
  void* buffer;
} *csrSolveInfo_t;

static __inline cusparseStatus_t createCsrSolveInfo(csrSolveInfo_t* info) {
  *info = (csrSolveInfo_t)calloc(1, sizeof **info);
  return *info ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ALLOC_FAILED;
}

static __inline void forgetCsrAnalysis(csrSolveInfo_t info) {
  if (info->analysis) cusparseSpSV_destroyDescr(info->analysis);
  if (info->matrix) cusparseDestroySpMat(info->matrix);
  cudaFree(info->buffer);
  info->analysis = 0, info->matrix = 0, info->buffer = 0;
}

static __inline cusparseStatus_t destroyCsrSolveInfo(csrSolveInfo_t info) {
  if (info) forgetCsrAnalysis(info);
  free(info);
  return CUSPARSE_STATUS_SUCCESS;
}

static __inline cusparseStatus_t analyseCsr(cusparseHandle_t handle, cusparseOperation_t op, int m, int nnz,
                                            cusparseMatDescr_t descr, const void* values, const int* rows,
                                            const int* columns, csrSolveInfo_t info) {
  (void)handle, (void)op, (void)m, (void)descr, (void)values, (void)rows, (void)columns;
  forgetCsrAnalysis(info);
  info->nnz = nnz;
  return CUSPARSE_STATUS_SUCCESS;
}

static __inline cusparseStatus_t solveCsr(cudaDataType type, cusparseHandle_t handle, cusparseOperation_t op, int m,
                                          const void* alpha, cusparseMatDescr_t descr, const void* values,
                                          const int* rows, const int* columns, csrSolveInfo_t info, const void* f,
                                          void* x) {
  cusparseFillMode_t fill = cusparseGetMatFillMode(descr);
  cusparseDiagType_t diagonal = cusparseGetMatDiagType(descr);
  const int kind = 4 * (int)op + 2 * (int)fill + (int)diagonal;
  cusparseDnVecDescr_t in = 0, out = 0;
  size_t size = 0;
  cusparseStatus_t status = cusparseCreateDnVec(&in, m, (void*)f, type);
  if (!status) status = cusparseCreateDnVec(&out, m, x, type);
  if (!status && info->analysis && info->kind == kind && info->values == values && info->rows == rows &&
      info->columns == columns) {
    status = cusparseSpSV_updateMatrix(handle, info->analysis, (void*)values, CUSPARSE_SPSV_UPDATE_GENERAL);
  } else if (!status) {
    forgetCsrAnalysis(info);
    info->kind = kind, info->values = values, info->rows = rows, info->columns = columns;
    status = cusparseCreateCsr(&info->matrix, m, m, info->nnz, (void*)rows, (void*)columns, (void*)values,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, cusparseGetMatIndexBase(descr), type);
    if (!status) status = cusparseSpMatSetAttribute(info->matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill);
    if (!status) status = cusparseSpMatSetAttribute(info->matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal);
    if (!status) status = cusparseSpSV_createDescr(&info->analysis);
    if (!status)
      status = cusparseSpSV_bufferSize(handle, op, alpha, info->matrix, in, out, type, CUSPARSE_SPSV_ALG_DEFAULT,
                                       info->analysis, &size);
    if (!status && cudaMalloc(&info->buffer, size) != cudaSuccess) status = CUSPARSE_STATUS_ALLOC_FAILED;
    if (!status)
      status = cusparseSpSV_analysis(handle, op, alpha, info->matrix, in, out, type, CUSPARSE_SPSV_ALG_DEFAULT,
                                     info->analysis, info->buffer);
  }
  if (!status)
    status = cusparseSpSV_solve(handle, op, alpha, info->matrix, in, out, type, CUSPARSE_SPSV_ALG_DEFAULT, info->analysis);
  if (status) forgetCsrAnalysis(info);
  if (out) cusparseDestroyDnVec(out);
  if (in) cusparseDestroyDnVec(in);
  return status;
}

/* As cusparse<t>csrilu0. */
#define DEFINE_FACTOR_CSR(t, Value)                                                                                  \
  static __inline cusparseStatus_t factorCsr##t(cusparseHandle_t handle, cusparseOperation_t op, int m,              \
                                                cusparseMatDescr_t descr, Value* values, const int* rows,            \
                                                const int* columns, csrSolveInfo_t info) {                           \
    const cusparseSolvePolicy_t policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;                                            \
    csrilu02Info_t work = 0;                                                                                         \
    int size = 0;                                                                                                    \
    void* buffer = 0;                                                                                                \
    cusparseStatus_t status =                                                                                        \
        op == CUSPARSE_OPERATION_NON_TRANSPOSE ? cusparseCreateCsrilu02Info(&work) : CUSPARSE_STATUS_NOT_SUPPORTED;  \
    if (!status)                                                                                                     \
      status = cusparse##t##csrilu02_bufferSize(handle, m, info->nnz, descr, values, rows, columns, work, &size);    \
    if (!status && cudaMalloc(&buffer, size) != cudaSuccess) status = CUSPARSE_STATUS_ALLOC_FAILED;                  \
    if (!status)                                                                                                     \
      status = cusparse##t##csrilu02_analysis(handle, m, info->nnz, descr, values, rows, columns, work, policy, buffer); \
    if (!status) status = cusparse##t##csrilu02(handle, m, info->nnz, descr, values, rows, columns, work, policy, buffer); \
    cudaFree(buffer);                                                                                                \
    if (work) cusparseDestroyCsrilu02Info(work);                                                                     \
    return status;                                                                                                   \
  }
DEFINE_FACTOR_CSR(S, float)
DEFINE_FACTOR_CSR(D, double)
DEFINE_FACTOR_CSR(C, cuComplex)
DEFINE_FACTOR_CSR(Z, cuDoubleComplex)
#undef DEFINE_FACTOR_CSR
#endif
