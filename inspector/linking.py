"""How steps and kernels are put together, so that LLVM works on each piece of code once.

Left alone, Numba optimises every function and makes its machine code, and does both again inside each of its
callers, and theirs. Here a function that Python cannot call waits until it is part of a kernel, and one
kernel calls another's machine code.
"""

import gc
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir
from llvmlite.binding import Linkage, parse_assembly
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.pythonapi import PythonAPI
from numba.core.registry import CPUDispatcher

# How names start: of the functions that Numba makes, of their wrappers for Python, and of a kernel's library.
_FUNCTION, _WRAPPER, _KERNEL = "_ZN", "_ZN7cpython", "kernel "
_NO_MACHINE_CODE = SimpleNamespace(set_env=lambda *_: None)

# No two threads share a count of references, since each call wraps the arrays that it is given anew and a
# packed one has none. So these need not be atomic, as Numba's own are.
_COUNTING = """
declare void @NRT_MemInfo_call_dtor(ptr)
define internal void @add(ptr %count, i64 %change) alwaysinline {
    %none = icmp eq ptr %count, null
    br i1 %none, label %done, label %counted
counted:
    %old = load i64, ptr %count
    %new = add i64 %old, %change
    store i64 %new, ptr %count
    %last = icmp eq i64 %new, 0
    br i1 %last, label %free, label %done
free:
    call void @NRT_MemInfo_call_dtor(ptr %count)
    br label %done
done:
    ret void
}
define void @NRT_incref(ptr %count) { tail call void @add(ptr %count, i64 1) ret void }
define void @NRT_decref(ptr %count) { tail call void @add(ptr %count, i64 -1) ret void }
"""


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one function."""

    @cached_property
    def _is_callable(self) -> bool:
        return any(function.name.startswith(_WRAPPER) for function in self._final_module.functions)

    @property
    def codegen(self) -> Any:
        return self._codegen if self._is_callable else _NO_MACHINE_CODE

    def add_linking_library(self, library: Any) -> None:
        if not library.name.startswith(_KERNEL):
            super().add_linking_library(library)

    def add_ir_module(self, module: Any) -> None:
        if module.name != "cfunc_wrapper":  # Numba gives one to each of its own functions, and none is called
            super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Numba would also set up its passes for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        if not self._is_callable:
            return
        for function in self._final_module.functions:
            if function.name.startswith(_FUNCTION) and not function.is_declaration:
                if function.linkage == Linkage.linkonce_odr:  # a step, which then loses its unused arguments
                    function.linkage = Linkage.internal
                else:
                    function.add_function_attribute("noinline")  # into its wrapper
        super()._optimize_final_module()
        counting = parse_assembly(_COUNTING)
        counting.triple, counting.data_layout = self._final_module.triple, self._final_module.data_layout
        self._final_module.link_in(counting)
        for name in "NRT_incref", "NRT_decref":
            self._final_module.get_function(name).linkage = Linkage.internal

    def _finalize_final_module(self) -> None:
        if self._is_callable:
            super()._finalize_final_module()
        self._finalized = True


class _PythonApi(PythonAPI):  # type: ignore[misc]
    def unserialize(self, pickled: Any) -> Any:
        """Once for each place. Numba would call into Python for the class of every array that it returns."""
        if not isinstance(pickled, ir.GlobalVariable):
            return super().unserialize(pickled)
        builder = self.builder
        kept = cgutils.add_global_variable(builder.module, self.pyobj, "unpickled")
        kept.linkage, kept.initializer = "internal", self.pyobj(None)
        with builder.if_then(cgutils.is_null(builder, builder.load(kept)), likely=False):
            builder.store(super().unserialize(pickled), kept)
        self.incref(builder.load(kept))
        return builder.load(kept)


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        """Numba holds its lock meanwhile. Collecting garbage would take a sixth of the time."""
        codegen, collects = self.state.targetctx.codegen(), gc.isenabled()
        usual, codegen._library_class = codegen._library_class, _Library
        self.state.targetctx.get_python_api = partial(_PythonApi, self.state.targetctx)
        gc.disable()
        try:
            self.state.library = codegen.create_library(_KERNEL + function.__qualname__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual
            if collects:
                gc.enable()


class Step(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, targetoptions=options | {"nopython": True, "no_cpython_wrapper": True})
        self._options = options

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile it anew for each constant that it is given."""
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)

    @cached_property
    def _for_python(self) -> Any:
        """Only tests call a step from Python."""
        return numba.njit(**self._options)(self.py_func)
