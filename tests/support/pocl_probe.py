"""Ask PoCL about a source, in a process of its own: `python pocl_probe.py < question.json`."""

import json
import os
import subprocess
import sys


def ask(source, options="", launches=()):
    """PoCL's local memory for each kernel, and its error for each (kernel, global, local)."""
    question = json.dumps([source, options, list(launches)])
    done = subprocess.run(
        [sys.executable, __file__], input=question, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _answer(source, options, launches):
    import pyopencl as cl

    platform = next(each for each in cl.get_platforms() if "Portable" in each.name)
    device = platform.get_devices()[0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, source).build(options, cache_dir=False)
    kernels = {each.function_name: each for each in program.all_kernels()}
    query = cl.kernel_work_group_info.LOCAL_MEM_SIZE
    memory = {name: each.get_work_group_info(query, device) for name, each in kernels.items()}
    # Every launch waits for an event that never comes, so none is compiled or run.
    never, errors = cl.UserEvent(context), []
    for name, whole, group in launches:
        try:
            cl.enqueue_nd_range_kernel(queue, kernels[name], whole, group, wait_for=[never])
            errors.append(None)
        except cl.Error as error:
            errors.append(f"CL_{cl.status_code.to_string(error.code)}")
    print(json.dumps({"local_memory": memory, "errors": errors}), flush=True)
    os._exit(0)  # releasing the queue would wait for ever


if __name__ == "__main__":
    _answer(*json.load(sys.stdin))
