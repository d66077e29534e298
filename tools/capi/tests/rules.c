// The reference BLAS's rules that its own testers leave out. It prints each one that is broken, and
// is also run on the reference itself.

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define I32(value) (&(int){value})
#define F64(value) (&(double){value})
#define CHECK(condition) if (!(condition)) printf("line %d: %s\n", __LINE__, #condition)
#define HOLDS(array, ...) CHECK(!memcmp(array, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__})))

void daxpy_(), dcopy_(), dswap_(), dscal_(), drot_(), drotg_(), zrotg_(), drotmg_(), dgemv_(), dger_(), dgemm_(), cblas_dgemm(), cblas_zherk();
double ddot_(), dasum_(), dnrm2_();
double complex zdotc_();
int idamax_();
size_t cblas_idamax();

#ifndef DEFAULT_HANDLER
static char blamed[8];
static int position;
void xerbla_(const char* name, const int* info, size_t len) { memcpy(blamed, name, len), position = *info; }
#endif

int main(void) {
    double x[] = {1, 2, 3, 4}, y[] = {0, 0, 0, 0};
    dgemv_("N", I32(2), I32(2), F64(1), x, I32(1), x, I32(1), F64(0), y, I32(1), 1L);
#ifndef DEFAULT_HANDLER
    CHECK(!strcmp(blamed, "DGEMV ") && position == 6);
#endif

    // Zero and negative increments.
    dcopy_(I32(4), F64(5), I32(0), y, I32(1));
    daxpy_(I32(4), F64(2), x, I32(1), y, I32(0));
    HOLDS(y, 25, 5, 5, 5);
    dcopy_(I32(4), x, I32(-1), y, I32(0));
    dscal_(I32(4), F64(9), y, I32(0));
    dscal_(I32(4), F64(9), y, I32(-1));
    HOLDS(y, 1, 5, 5, 5);
    CHECK(ddot_(I32(4), x, I32(1), F64(2), I32(0)) == 20 && dnrm2_(I32(4), x + 2, I32(0)) == 6);
    CHECK(dasum_(I32(4), x, I32(-1)) == 0 && idamax_(I32(4), x, I32(0)) == 0 && ddot_(I32(-1), x, I32(1), x, I32(1)) == 0);

    // Indices, NaN and complex results.
    CHECK(idamax_(I32(4), x, I32(1)) == 4 && cblas_idamax(4, x, 1) == 3 && cblas_idamax(0, x, 1) == 0);
    CHECK(idamax_(I32(3), (double[]){1, NAN, 2}, I32(1)) == 3 && idamax_(I32(2), (double[]){NAN, 2}, I32(1)) == 1);
    CHECK(zdotc_(I32(1), x, I32(1), x + 2, I32(1)) == 11 - 2 * I);

    // Vectors that overlap.
    daxpy_(I32(4), F64(1), x, I32(1), x, I32(1));
    dswap_(I32(4), x, I32(1), x, I32(1));
    HOLDS(x, 2, 4, 6, 8);
    dswap_(I32(2), x, I32(2), x + 1, I32(2));
    HOLDS(x, 4, 2, 8, 6);
#ifndef ON_NETLIB
    // These follow the reference's source. Its optimized builds need not.
    dcopy_(I32(3), x + 1, I32(1), x, I32(1));
    daxpy_(I32(3), F64(1), x, I32(1), x + 1, I32(1));
    HOLDS(x, 2, 10, 16, 22);
#endif

    // An update by a row of the matrix itself, a product of one matrix with itself, and one with no terms.
    double a[] = {1, 2, 3, 4};
    dger_(I32(2), I32(2), F64(1), (double[]){1, 10}, I32(1), a, I32(2), a, I32(2));
    HOLDS(a, 2, 12, 6, 34);
    cblas_dgemm(101, 111, 112, 2, 2, 2, 1.0, a, 2, a, 2, 0.0, y, 2);
    HOLDS(y, 148, 420, 420, 1192);
    dgemv_("n", I32(2), I32(0), F64(1), a, I32(2), x, I32(1), F64(0), y, I32(1), 1L);
    dgemm_("N", "N", I32(2), I32(1), I32(2), F64(0), NULL, I32(2), NULL, I32(2), F64(2), y, I32(2), 1L, 1L);
    HOLDS(y, 296, 840, 420, 1192);

    // Factors that libraries take short cuts for.
    double unread[] = {NAN, INFINITY, NAN, NAN};
    dgemm_("N", "N", I32(2), I32(2), I32(2), F64(0), unread, I32(2), unread, I32(2), F64(1), y, I32(2), 1L, 1L);
    dger_(I32(2), I32(2), F64(0), unread, I32(1), unread, I32(1), y, I32(2));
    HOLDS(y, 296, 840, 420, 1192);
    dscal_(I32(2), F64(0), unread, I32(1));
    dscal_(I32(1), F64(NAN), y, I32(1));
    CHECK(isnan(unread[0]) && isnan(unread[1]) && isnan(y[0]));

    // By rows, a Hermitian update takes a transposition for the adjoint.
    double square[] = {9, 9};
    cblas_zherk(101, 121, 112, 1, 1, 1.0, (double[]){3, 4}, 1, 0.0, square, 1);
    HOLDS(square, 25, 0);

    // What the rotations give beside their matrices.
    double c, z[] = {0, 0, 0, 2, 9, 9}, param[] = {9, 9, 9, 9, 9};
    zrotg_(z, z + 2, &c, z + 4);
    CHECK(c == 0 && z[0] == 2 && z[1] == 0 && z[4] == 0 && z[5] == -1);
    drotmg_(F64(1), F64(1), F64(2), F64(1), param);
    HOLDS(param, 0, 9, -0.5, 0.5, 9);
    puts("done");
}
