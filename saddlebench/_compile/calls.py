"""Calling a kernel by its address, so that the caller is compiled once, whatever it comes to call."""

from typing import Any

from .inlining import Intrinsic
from .kernel import Kernel


def address_of(kernel: Kernel, arguments: tuple[Any, ...]) -> int:
    """Of the machine code for these Numba types. It lives as long as the process."""
    dispatcher = kernel._dispatcher
    if arguments not in dispatcher.overloads:
        dispatcher.compile(arguments)
    result = dispatcher.overloads[arguments]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@Intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Calls a kernel that takes integers or pointers and returns nothing. Its exception passes through."""
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, list(arguments)
        kind = convention.get_function_type(types.none, kinds)
        # Numba's convention: where the result goes, where an exception goes, and then the arguments.
        result, exception = (cgutils.alloca_once(builder, each.pointee) for each in kind.args[:2])
        given = [result, exception, *cgutils.unpack_tuple(builder, values[1])]
        code = builder.call(builder.inttoptr(values[0], kind.as_pointer()), given)
        status = convention._get_return_status(builder, code, builder.load(exception))
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.intp, arguments), generate
