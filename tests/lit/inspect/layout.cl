// RUN: kargs inspect %s --layout | %FileCheck %s

struct elsewhere;
typedef enum { OFF, ON = 5 } state;
typedef struct node {
    char tag;
    union { float3 point; uchar bytes[3][2]; };
    global struct node *next;
    state mode;
} node_t;
kernel void walk(global node_t *first, global struct elsewhere *other) {}

// CHECK: kernel walk
// CHECK: 0 first node_t* struct node* buffer global

// CHECK: struct node (node_t)
// CHECK-NEXT: size 48, align 16, 19 bytes of padding
// CHECK-NEXT: offset size type field
// CHECK-NEXT:  0  1 char tag
// CHECK-NEXT:  1 15 /* hole */
// CHECK-NEXT: 16 16 union
// CHECK-NEXT: 16 16   float3 point
// CHECK-NEXT: 16  6   uchar[3][2] bytes
// CHECK-NEXT: 32  8 node* next
// CHECK-NEXT: 40  4 state mode
// CHECK-NEXT: 44  4 /* tail padding */

// CHECK: struct elsewhere
// CHECK-NEXT: incomplete

// CHECK: enum state
// CHECK: ON 5
