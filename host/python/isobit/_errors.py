"""An exception for each kind of status."""


class Error(Exception):
    """What every failure in isobit is."""

    __module__ = "isobit"


class InvalidArgumentError(Error, ValueError):
    """The request is wrong on every device."""

    __module__ = "isobit"


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but this op or device cannot serve it."""

    __module__ = "isobit"


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory. The device stays usable."""

    __module__ = "isobit"


class StaleHandleError(Error, RuntimeError):
    """The tensor or solver is from before its device was reset."""

    __module__ = "isobit"


class DeviceLostError(Error, RuntimeError):
    """The device can do no more work in this process."""

    __module__ = "isobit"


class TimedOutError(Error, TimeoutError):
    """The work did not end within its limit."""

    __module__ = "isobit"


class NumericalError(Error, ArithmeticError):
    """The data is at fault, as with a zero pivot."""

    __module__ = "isobit"


class InternalError(Error, RuntimeError):
    """A fault in isobit, a plugin or a driver."""

    __module__ = "isobit"


BY_STATUS = (
    Error,
    InvalidArgumentError,
    UnsupportedError,
    OutOfMemoryError,
    StaleHandleError,
    DeviceLostError,
    TimedOutError,
    NumericalError,
    InternalError,
)
