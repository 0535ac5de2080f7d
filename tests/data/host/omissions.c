// Arguments that one piece of code leaves out, beside hosts that do so on purpose.
#include <CL/cl.h>

#define MAKE(name) clCreateKernel(0, name, 0)
#define SET(kernel, index, value) clSetKernelArg(kernel, index, sizeof(value), &value)
#define RUN(kernel) clEnqueueTask(0, kernel, 0, 0, 0)

extern cl_mem a, b;
extern int n;
extern float x;
static cl_kernel blocks, early, first, second, joined, gap;
static cl_kernel again, looped, phased, falls, lazy, once, kept, called;

void create_all(void) {
    blocks = MAKE("pair"), early = MAKE("scale");
    first = MAKE("pair"), second = MAKE("pair"), joined = MAKE("scale"), gap = MAKE("scale");
    again = MAKE("scale"), looped = MAKE("pair"), phased = MAKE("scale"), falls = MAKE("pair");
    once = MAKE("scale"), kept = MAKE("scale"), called = MAKE("scale");
}

void one_side_of_a_branch(int mode) {
    cl_kernel sides = MAKE("scale");
    if (mode) {
        SET(sides, 0, a), SET(sides, 1, n), SET(sides, 2, x);
    } else {
        SET(sides, 0, b), SET(sides, 1, n); // warning argument-unset
    }
}

void one_of_several_launches(int top, int left, int right) {
    if (top) {
        SET(blocks, 0, a), SET(blocks, 1, a);
        RUN(blocks);
    }
    if (left) {
        SET(blocks, 0, a), SET(blocks, 1, b);
        RUN(blocks);
    }
    if (right) {
        SET(blocks, 0, b);
        RUN(blocks); // warning argument-unset
    }
}

void before_an_early_return(int is_small) {
    if (is_small) {
        SET(early, 0, a), SET(early, 2, x);
        RUN(early); // warning argument-unset
        return;
    }
    SET(early, 0, a), SET(early, 1, n), SET(early, 2, x);
    RUN(early);
}

void a_shifted_index_in_one_case(int mode) {
    cl_kernel cases = MAKE("scale");
    switch (mode) {
    case 0:
        SET(cases, 0, a), SET(cases, 1, n), SET(cases, 2, x);
        break;
    default:
        SET(cases, 0, a), SET(cases, 2, x), SET(cases, 2, x); // warning argument-unset
    }
}

void one_kernel_of_several(int mode) {
    SET(second, 1, b);
    if (mode) {
        SET(first, 0, a), SET(first, 1, b), SET(second, 0, a);
    } else {
        SET(first, 0, b), SET(first, 1, a); // warning argument-unset
    }
    RUN(first), RUN(second);
}

void whole_launch(void) {
    SET(joined, 0, a), SET(joined, 1, n), SET(joined, 2, x);
    RUN(joined);
}

void launch_after_a_branch(int mode) {
    cl_kernel chosen;
    if (mode) {
        chosen = joined;
        SET(chosen, 1, n), SET(chosen, 2, x);
    } else {
        chosen = gap;
        SET(chosen, 0, a), SET(chosen, 1, n), SET(chosen, 2, x);
    }
    RUN(chosen); // warning argument-unset
}

void only_what_changes_is_set_again(int twice) {
    SET(again, 0, a), SET(again, 1, n), SET(again, 2, x);
    RUN(again);
    if (twice) {
        SET(again, 0, b), SET(again, 1, n);
        RUN(again);
    }
}

void the_first_round_sets_more(int rounds) {
    for (int i = 0; i < rounds; i++) {
        if (i == 0) {
            SET(looped, 0, a), SET(looped, 1, b);
        } else {
            SET(looped, 0, b);
        }
        RUN(looped);
    }
}

void one_phase_prepares_for_another(int is_start) {
    if (is_start) {
        SET(phased, 1, n);
    } else {
        SET(phased, 0, a), SET(phased, 2, x);
        RUN(phased);
    }
}

void a_case_falls_through(int count) {
    switch (count) {
    case 2:
        SET(falls, 1, b), SET(falls, 0, a);
    case 1:
        SET(falls, 0, a);
    }
    RUN(falls);
}

void made_at_the_first_call(void) {
    if (!lazy) {
        lazy = MAKE("pair");
        SET(lazy, 0, a), SET(lazy, 1, b);
    } else {
        SET(lazy, 0, a);
    }
    RUN(lazy);
}

void set_in_full_when_asked(int is_new) {
    if (is_new) {
        SET(once, 0, a), SET(once, 1, n), SET(once, 2, x);
    }
    SET(once, 0, b), SET(once, 1, n);
    RUN(once);
}

void the_first_call_sets_more(int is_first) {
    if (is_first) {
        SET(kept, 0, a), SET(kept, 1, n), SET(kept, 2, x);
    } else {
        SET(kept, 0, b), SET(kept, 2, x);
    }
    RUN(kept);
}

static void finish(void) {
    SET(called, 0, b), SET(called, 2, x);
    RUN(called);
}

void a_callee_goes_on_from_its_caller(void) {
    SET(called, 0, a), SET(called, 1, n), SET(called, 2, x);
    RUN(called);
    finish();
}

void a_second_pass(int count) {
    cl_kernel kernel = MAKE("scale");
    if (count > 0) {
        SET(kernel, 0, a), SET(kernel, 1, n), SET(kernel, 2, x);
        RUN(kernel);
    }
    if (count > 1) {
        SET(kernel, 0, b), SET(kernel, 2, x);
        RUN(kernel);
    }
}

void a_kernel_that_only_one_side_needs(int both) {
    cl_kernel always = MAKE("pair"), sometimes = MAKE("pair");
    if (both) {
        SET(always, 0, a), SET(always, 1, b), SET(sometimes, 1, b);
    } else {
        SET(always, 0, b), SET(always, 1, a);
    }
    RUN(always);
    if (both) {
        SET(sometimes, 0, a);
        RUN(sometimes);
    }
}
