"""Host code's calls, held to the kernels that they may meet."""
