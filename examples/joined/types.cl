typedef REAL real;
