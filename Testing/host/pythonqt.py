"""PySide6 objects behind PythonQt's manners, and no looser.

Properties are attributes, and only writable ones can be assigned. Signals are connected by their C++ signatures.
Enums are integers. Constructors take no keywords. What PythonQt would let pass silently, a misspelt signature or an
exception in a slot, is put in `faults`, which fails the test.
"""

import enum
import traceback

from PySide6 import QtCore, QtWidgets

faults = []
_META = QtWidgets.QWidget.staticMetaObject  # PySide may delete this wrapper with any widget
WIDGET_PROPERTIES = {_META.property(index).name() for index in range(_META.propertyCount())}


class Bytes:
    """A QByteArray: only `data()` gets its content out."""

    def __init__(self, content):
        self.data = lambda: bytes(content.data())


def wrap(value):
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, QtCore.QByteArray):
        return Bytes(value)
    if isinstance(value, list):
        return [wrap(each) for each in value]
    return (
        Proxy(value) if isinstance(value, (QtCore.QObject, QtCore.QProcessEnvironment)) else value
    )


def unwrap(value):
    return value._target if isinstance(value, Proxy) else value


def constructor(kind, **members):
    """A class of the `qt` module, with these static members."""
    return type(
        kind.__name__, (), {"__new__": lambda cls, *args: wrap(kind(*map(unwrap, args))), **members}
    )


def _inherited(target, name):
    return not hasattr(target, "API") or name in WIDGET_PROPERTIES


def _property(target, name):
    meta = target.metaObject() if isinstance(target, QtCore.QObject) else None
    return (
        meta.property(meta.indexOfProperty(name))
        if meta and meta.indexOfProperty(name) >= 0
        else None
    )


class Proxy:
    """One object. A stand-in for a Slicer widget lists what Python may use of it in `API`; the rest is QWidget's."""

    def __init__(self, target):
        object.__setattr__(self, "_target", target)

    def __getattr__(self, name):
        target, name = self._target, "objectName" if name == "name" else name
        if name in getattr(target, "API", ()):
            value = getattr(target, name)
        elif (
            hasattr(target, "API")
            and not hasattr(target.BASE, name)
            and not _inherited(target, name)
        ):
            raise AttributeError(f"{type(target).__name__} has no attribute named {name!r}")
        elif _property(target, name):
            return wrap(
                getattr(target, name)()
                if _property(target, name).isEnumType()
                else target.property(name)
            )
        else:
            value = getattr(target, name)
        if isinstance(value, QtCore.SignalInstance):
            raise AttributeError(f"connect {name} by its signature")
        return (
            (lambda *args: wrap(self._call(name, value, args))) if callable(value) else wrap(value)
        )

    def _call(self, name, method, args):
        if name == "setProcessChannelMode":
            return method(QtCore.QProcess.ProcessChannelMode(*args))
        if name == "setSortIndicator":
            return method(args[0], QtCore.Qt.SortOrder(args[1]))
        return method(*map(unwrap, args))

    def __setattr__(self, name, value):
        target = self._target
        if name in getattr(target, "API", ()) and not callable(getattr(target, name)):
            setattr(target, name, value)
            return
        section = target.parent() if name == "visible" else None
        if getattr(section, "hidden", None) is not None:  # a collapsed one shows it later
            section.hidden[target] = not value
            return
        found = _property(target, name)
        if not found or not found.isWritable() or not _inherited(target, name):
            raise AttributeError(
                f"{name!r} does not exist on {type(target).__name__}, or cannot be written"
            )
        if not target.setProperty(name, str(value) if found.typeName() == "QString" else value):
            raise TypeError(f"{name} cannot be {value!r}")

    def connect(self, signature, slot):
        target, (name, _, types) = self._target, signature.rstrip(")").partition("(")
        count = len(types.split(",")) if types else 0
        if signature not in getattr(target, "SIGNALS", ()) and (
            hasattr(target, "API") or target.metaObject().indexOfSignal(signature) < 0
        ):
            faults.append(f"{type(target).__name__} has no signal {signature}")
            return False

        def deliver(*args):
            try:
                slot(*map(wrap, args[:count]))
            except Exception:  # noqa: BLE001
                faults.append(traceback.format_exc())

        receivers = (
            lambda: deliver(),
            lambda a: deliver(a),
            lambda a, b: deliver(a, b),
        )  # PySide counts the arguments
        getattr(target, name).connect(receivers[count])
        return True
