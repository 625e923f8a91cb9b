"""What the Slicer application adds to its libraries: `qt`, `ctk`, `slicer.app` and the scripted-module base classes.

`slicer.util` stays the real one, but for the message box, which a test answers.
"""

import os
import sys
import time
import unittest
from pathlib import Path
from types import ModuleType, SimpleNamespace

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import slicer
from PySide6 import QtCore, QtUiTools, QtWidgets

from . import widgets
from .pythonqt import Proxy, constructor, unwrap, wrap

MODULE = Path(__file__).resolve().parents[2] / "SkeletalLearning"
OK, CANCEL = 0x400, 0x400000
application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
user = SimpleNamespace(messages=[], answer=OK, status=[], charts=[])


class Loader(QtUiTools.QUiLoader):
    def createWidget(self, class_name, parent=None, name=""):
        if class_name not in widgets.ALL:
            return super().createWidget(class_name, parent, name)
        widget = widgets.ALL[class_name](parent)
        widget.setObjectName(name)
        return widget


class File(QtCore.QFile):
    def open(self, mode):
        return super().open(QtCore.QIODevice.OpenModeFlag(mode))


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent, self.moduleName = parent, type(self).__name__


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass

    def resourcePath(self, name):
        return str(MODULE / "Resources" / name)


class ScriptedLoadableModuleLogic:
    def __init__(self, parent=None):
        super().__init__()
        self.moduleName = type(self).__name__.removesuffix("Logic")

    def getParameterNode(self):
        node = slicer.mrmlScene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode")
        if node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self.moduleName)
            node.SetName(self.moduleName)
            node = slicer.mrmlScene.AddNode(node)
        return node


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        user.status.append(message)


def _module(name, **members):
    module = sys.modules[name] = ModuleType(name)
    module.__dict__.update(members)
    if "." in name:
        setattr(slicer, name.partition(".")[2], module)


def _message_box(text, parent=None, **properties):
    user.messages.append(text)
    return user.answer


def install(scene):
    enums = {
        name: wrap(getattr(QtCore.QProcess, name))
        for name in ("MergedChannels", "NormalExit", "FailedToStart")
    }
    _module(
        "qt",
        Qt=SimpleNamespace(PlainText=0, WaitCursor=3, AscendingOrder=0),
        QApplication=SimpleNamespace(
            setOverrideCursor=lambda shape: None, restoreOverrideCursor=lambda: None
        ),
        QMessageBox=SimpleNamespace(Ok=OK, Cancel=CANCEL, Critical=3, Question=4),
        QFile=constructor(File, ReadOnly=1),
        QUiLoader=constructor(Loader),
        QProcess=constructor(QtCore.QProcess, **enums),
        QProcessEnvironment=SimpleNamespace(
            systemEnvironment=lambda: wrap(QtCore.QProcessEnvironment.systemEnvironment())
        ),
        QTimer=constructor(QtCore.QTimer),
        QTableWidgetItem=constructor(QtWidgets.QTableWidgetItem),
    )
    _module("ctk", ctkPathLineEdit=SimpleNamespace(Dirs=1, Files=2))
    _module("slicer.i18n", tr=lambda text: text, translate=lambda context, text: text)
    bases = (
        ScriptedLoadableModule,
        ScriptedLoadableModuleWidget,
        ScriptedLoadableModuleLogic,
        ScriptedLoadableModuleTest,
    )
    _module("slicer.ScriptedLoadableModule", **{base.__name__: base for base in bases})
    bar = SimpleNamespace(showMessage=lambda text, duration: user.status.append(text))
    window = SimpleNamespace(objectName="qSlicerMainWindow", statusBar=lambda: bar)
    slicer.modules = SimpleNamespace(
        volumes=SimpleNamespace(logic=lambda: scene.volumes),
        segmentations=SimpleNamespace(logic=lambda: scene.segmentations),
        # The real call needs the application's layout.
        plots=SimpleNamespace(logic=lambda: SimpleNamespace(ShowChartInLayout=user.charts.append)),
    )
    slicer.app = SimpleNamespace(
        temporaryPath=str(scene.cache),
        applicationName="Slicer",
        testingEnabled=lambda: False,
        topLevelWidgets=lambda: [window],
        processEvents=application.processEvents,
        layoutManager=lambda: None,
    )
    slicer.util.messageBox = _message_box


def open_panel():
    """The module's widget, set up and entered as when a user selects the module."""
    from SkeletalLearning import SkeletalLearningWidget

    parent = QtWidgets.QWidget()
    QtWidgets.QVBoxLayout(parent)
    widget = SkeletalLearningWidget(Proxy(parent))
    widget.setup()
    widget.enter()
    parent.show()
    return widget


def reveal(widget):
    """Open the tab and the section that a widget is in."""
    inner = unwrap(widget)
    while inner := inner.parent():
        if isinstance(inner, widgets.ctkCollapsibleButton):
            inner.collapse(False)
        if isinstance(inner.parent(), QtWidgets.QStackedWidget):
            inner.parent().parent().setCurrentWidget(inner)


def click(button):
    """Press a button as a user would, who can only press what is shown and enabled."""
    reveal(button)
    assert button.enabled, f"{button.name} is disabled"
    assert button.visible, f"{button.name} is hidden"
    unwrap(button).click()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        application.processEvents()
        time.sleep(0.01)
