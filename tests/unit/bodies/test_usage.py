"""What a kernel does with each buffer, case by case."""

import pytest

import kargs

U, R, W, RW = "unused", "read", "write", "read_write"

C_HELPERS = """
typedef global int *ptr;
typedef struct { int x; int row[4]; struct { int inner; }; } item;
typedef struct { global int *p; } holder;
void missing(global int *p);
int get(const global int *p) { return *p; }
void put(global int *p, int v) { *p = v; }
void copy(global int to[], global int from[]) { to++; put(to + 1, get(&from[2])); }
global int *second(global int *p, global int *q) { return q + 1; }
void advance(global int **p) { ++*p; }
void swapping(global int *p, global int *q, int n) { if (n) swapping(q, p, n - 1); else *p = 1; }
void odd(global int *p, int n);
void even(global int *p, int n) { if (n) odd(p, n - 1); }
void odd(global int *p, int n) { *p = 1; even(p, n); }
"""
C_CASES = [
    ("", U, U),
    ("*a = *b;", W, R),
    ("a[n] += 1; n[b]++;", RW, RW),
    ("(*a) = sizeof(*b) + vec_step(*b);", W, U),
    ("if (a && !b && a != b) n++;", U, U),
    ("ptr p = &a[n], q = &*b;", U, U),
    ("*(global float *)((global char *)a + 4) = *(b - 1);", W, R),
    ("a = (ptr)((global char *)a + n); *a++ = b[b[0]];", W, R),
    ("a[*b] = 1;", W, R),
    ("((global item *)a)->row[n] = ((global item *)b)[n].x;", W, R),
    ("((global item *)a)->inner = 1; ptr row = ((global item *)b)->row;", W, U),
    ("*(global item *)a = *(global item *)b;", W, R),
    ("((global int4 *)a)[n].xy = ((global int4 *)b)[n].s01;", W, R),
    ("((global int4 *)a)->x = ((global int4 *)b)->y;", W, R),
    ("((global int4 *)a)->lo.x = 1; ((global int4 *)b)->lo[n]++;", W, RW),
    ("*(ptr)as_ulong((global ulong2 *)a) = 1;", None, U),
    ("((global int4 *)a)[0][n] = ((global int4 *)b)[0][n];", W, R),
    ("((global int4 *)a)[0].lo.x = as_int(as_float(*b));", W, R),
    ("global int (*rows)[4] = (global int (*)[4])a; rows[1][2] = 1;", W, U),
    ("int t[2] = {*a, 0}; item i = {.x = *b};", R, R),
    ("*a = ({ ptr p = b; *p; });", W, R),
    ("*({ n++; a; }) = *(n++, b);", W, R),
    # A variable holds different buffers at different times.
    ("ptr p = a; n = *p; p = b; *p = n;", R, W),
    ("a = b; *a = 1;", U, W),
    ("ptr p = a; if (n) p = b; *p = 1;", W, W),
    ("ptr p = a; if (n) p = b; else p = b + 1; *p = 1;", U, W),
    ("ptr p = a; n && (p = b); *p = 1;", W, W),
    ("*(n ? a : b) = 1;", W, W),
    ("ptr p, q; p = q = a; *p = 1;", W, U),
    ("ptr p = a, q = a; while (n--) { *p = 1; p = q; q = b; }", W, W),
    ("ptr p = a; while (n--) { p = b; if (n & 1) break; p = a; } *p = 1;", W, W),
    ("ptr p; for (p = a; n; p++) n = *p; for (p = b; n; p++) *p = 1;", R, W),
    ("ptr p = a; for (; n; p = b) *p = 1;", W, W),
    ("ptr p = a; switch (n) { case 0: p = b; case 1: *p = 1; }", W, W),
    ("ptr p = a; again: *p = 1; p = b; if (n--) goto again;", W, W),
    ("ptr p = a; if (n) goto end; p = b; end: *p = 1;", W, W),
    ('_Pragma("unroll") for (int i = 0; i < 4; i++) a[i] = b[i];', W, R),
    # What can never run does not count.
    ("if (sizeof(int) == 8) *a = 1; else *b = 1;", U, W),
    ("*(1 ? a : b) = 0 && *b;", W, U),
    ("*a = 1; return; *b = 1;", W, U),
    ("if (n) goto in; if (0) { in: *a = 1; }", W, U),
    ("if (n) goto in; return; in: *a = 1;", W, U),
    ("switch (n) { case 0: return; case 1: *a = 1; }", W, U),
    # Helpers and built-ins.
    ("put(a, get(b));", W, R),
    ("copy(a, b);", W, R),
    ("*second(a, b) = 1;", U, W),
    ("swapping(a, b, n);", W, W),
    ("even(a, n);", W, U),
    ("vstore4(vload4(0, b), 0, a);", W, R),
    ("vstore_half_rte(vload_half(0, (global half *)b), 0, (global half *)a);", W, R),
    ("atomic_inc(a); atom_cmpxchg(b, 0, 1);", RW, RW),
    ("atomic_store((global atomic_int *)a, atomic_load((global atomic_int *)b));", W, R),
    ("local int t[4]; async_work_group_copy(t, b, 4, 0); async_work_group_copy(a, t, 4, 0);", W, R),
    ("sincos(1.0f, (global float *)a); frexp(1.0f, b);", W, W),
    ("int *p = a; *to_global(p) = 1;", W, U),
    ("__builtin_memcpy(a, b, 4);", W, R),
    ("n = (a + n) - a;", U, U),
    # A pointer that escapes.
    ("*(ptr)__builtin_assume_aligned(a, 4) = *b;", None, R),
    ("__real__ *a = *b;", None, R),
    ("__extension__ *a = *b;", None, R),
    ("ptr p = b; __extension__ p = a; *p = 1;", None, None),
    ("holder h = {a}; *h.p = *b;", None, R),
    ("holder h = {.p = a}; *h.p = *b;", None, R),
    ("holder h; h.p = a; *h.p = *b;", None, R),
    ("*((holder){a}).p = *b;", None, R),
    ("ptr both[2] = {a, b}; *both[n] = 1;", None, None),
    ("*(ptr)(size_t)a = *b;", None, R),
    ("*(ptr)as_ulong(a) = *b;", None, R),
    ("a[b - a] = 1;", None, None),
    ("missing(a); n = *b;", None, R),
    ("advance(&a); *a = *b;", None, R),
    ("ptr p, *pp = &p; p = a; **pp = 1;", None, U),
    ("local ptr shared; if (n) *shared = 1; shared = a;", None, U),
    ("static ptr kept; kept = a;", None, U),
    ("*(global ptr *)b = a;", None, W),
    ('printf("%p %d", a, *b);', None, R),
    ("void (^later)(void) = ^{ *a = 1; }; later();", None, U),
    ("void (^later)(ptr) = ^(ptr p) { *p = 1; }; later(a);", None, U),
    ("*(a ?: b) = 1;", None, None),
    ("__builtin_choose_expr(1, *a, n) = 1;", None, U),
    ("__atomic_store_n(a, 1, 0);", None, U),
    ('__asm__("" : : "r"(a));', None, U),
    ('asm("st [%0], 1;" : : "l"(a));', None, U),
    ('__asm__("st [%x9], 1;" : : "r"(a));', None, None),
    # An address from a buffer may lead back into it.
    ("*((global holder *)a)->p = *b;", None, R),
    ("*b = *((global holder *)a)->p;", R, W),
]

CXX_HELPERS = """
struct cell {
    int x;
    int get() const { return x; }
    void set(int v) { this->x = v; }
    void set_again(int v) { set(v); }
    int &at() { return x; }
    void operator+=(const cell &other) { x = other.x; }
    operator int() const { return x; }
    static void clear(global int *p) { *p = 0; }
};
int operator-(const cell &left, int right) { return left.x - right; }
struct view { global int *p; view(global int *q) : p(q) {} void set() { *p = 1; } };
struct bound { global int &r; };
struct derived : cell {};
template <typename T> void put(T *p, int v = 1) { *p = v; }
template <typename T> void assign(T &to, const T &from) { to = from; }
template <bool write> void maybe(global int *p) { if constexpr (write) *p = 1; }
void scratch(float &&r) { r = 1; }
void repoint(global int *&p, global int *q) { p = q; }
void through(global int *const &p) { *p = 1; }
#define A ((global cell *)a)
#define B ((global cell *)b)
"""
CXX_CASES = [
    ("int &r = a[n]; const int &s = *b; r = s;", W, R),
    ("auto p = a; auto &r = *p; r = 1; auto v = *b;", W, R),
    ("A->set(B->get());", W, R),
    ("A[n].set_again(B[n]);", W, R),
    ("A->at() = B->at();", W, R),
    ("*A += *B;", W, R),
    ("*A = *B;", W, R),
    ("cell c = *B; n = *A - 1;", R, R),
    ("cell::clear(a); B->clear(a);", W, U),
    ("((global derived *)a)->set(1); ((global derived *)b)[0].x = 1;", W, W),
    ("put(a); assign(n, n);", W, U),
    ("assign<int>(*a, *b);", W, R),
    ("maybe<true>(a); maybe<false>(b);", W, U),
    ("scratch(*a);", R, U),
    ("(n ? *a : *b) = 1;", W, W),
    ("reinterpret_cast<global float &>(*a) = *static_cast<const int *>(b);", W, R),
    ("((global int4 *)a)->x = ((global int4 *)b)[0].y;", W, R),
    ("if (global int *p = a) *p = 1;", W, U),
    ("if (true; n) *a = 1;", W, U),
    ("global int *p; for (p = a; n; p++) n = *p; for (p = b; n; p++) *p = 1;", R, W),
    ("view v(a); v.set();", None, U),
    ("bound x{*a}; x.r = *b;", None, R),
    ("repoint(a, b); *a = 1;", None, None),
    ("through(a + 1);", None, U),
    ("global int *&p = a; *p = 1;", None, U),
    ("[&] { *a = 1; }();", None, U),
    ("[=] { *a = 1; }();", None, U),
    ("auto f = [p = a] { *p = 1; }; f();", None, U),
    ("auto f = [](global int *p) { *p = 1; }; f(a);", W, U),
    ("for (int &x : *(global int (*)[4])a) x = 1;", None, U),
    ("auto &[x] = *A; x = 1;", None, U),
    ("int &r = (*a = 0); n = r;", None, U),
]


def usages(helpers, body, options):
    source = f"{helpers}\nkernel void k(global int *a, global int *b, int n) {{\n{body}\n}}"
    program = kargs.loads(source, options, usage=True)
    assert [each for each in program.errors if each.rule != "vendor-assembly"] == []
    return tuple(argument.usage for argument in program["k"].arguments)


@pytest.mark.parametrize(("body", "a", "b"), C_CASES)
def test_opencl_c(body, a, b):
    assert usages(C_HELPERS, body, "-cl-std=CL2.0") == (a, b, None)


@pytest.mark.parametrize(("body", "a", "b"), CXX_CASES)
def test_cxx_for_opencl(body, a, b):
    assert usages(CXX_HELPERS, body, "-cl-std=CLC++2021") == (a, b, None)
