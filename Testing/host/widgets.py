"""Stand-ins for the Slicer and CTK widgets that the panel uses. A test holds `API` and `SIGNALS` to the real ones'."""

import re
from types import SimpleNamespace

import vtk
from PySide6.QtCore import Property, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QSlider,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)
from shiboken6 import isValid

_observers = []
dialog = SimpleNamespace(choice=None)  # the path that the user would pick
FILES = 2


def release():
    """Stop every stand-in from watching the scene. VTK crashes if it calls an observer that is being garbage-collected."""
    while _observers:
        subject, tag = _observers.pop()
        subject.RemoveObserver(tag)


def stored(kind, name, default):
    """A property that the Designer file sets."""
    return Property(
        kind,
        lambda self: self.__dict__.get(f"_{name}", default),
        lambda self, value: self.set(name, value),
    )


class StandIn:
    API, SIGNALS, BASE = (), (), QWidget

    def set(self, name, value):
        self.__dict__[f"_{name}"] = value

    def hold(self, child):
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(child)
        return child


class qMRMLWidget(StandIn, QWidget):
    pass


class ctkCollapsibleButton(StandIn, QGroupBox):
    API = ("collapsed",)
    text = Property(str, QGroupBox.title, QGroupBox.setTitle)
    hidden = None  # while it is collapsed: whether each child was hidden anyway
    wanted = False

    def collapse(self, collapsed):
        """Like CTK's, it hides its children themselves."""
        self.wanted = collapsed
        children = [child for child in self.children() if child.isWidgetType()]
        if collapsed and self.hidden is None and children:
            explicit = Qt.WidgetAttribute.WA_WState_ExplicitShowHide
            self.hidden = {
                child: child.isHidden() and child.testAttribute(explicit) for child in children
            }
            for child in children:
                child.hide()
        elif not collapsed and self.hidden is not None:
            for child, hidden in self.hidden.items():
                child.setHidden(hidden)
            self.hidden = None
        self.setMaximumHeight(22 if collapsed else 16777215)

    collapsed = Property(bool, lambda self: self.wanted, collapse)

    def showEvent(self, event):
        self.collapse(self.wanted)


class ctkPathLineEdit(StandIn, QWidget):
    API = ("currentPath", "filters", "nameFilters", "comboBox", "browse")
    SIGNALS = ("currentPathChanged(QString)",)
    currentPathChanged = Signal(str)
    filters, nameFilters = FILES, ()

    def __init__(self, parent):
        super().__init__(parent)
        self.box = self.hold(QComboBox(editable=True))
        self.box.editTextChanged.connect(self.edited)

    def edited(self, text):
        """CTK makes "*.srep.json" a pattern that no such file matches."""
        patterns = [rf".*\.{name.split('.')[1]}?$" for name in self.nameFilters] or [".+"]
        if any(re.fullmatch(pattern, text) for pattern in patterns):
            self.currentPathChanged.emit(text)

    def comboBox(self):
        return self.box

    def browse(self):
        """With Files among the filters, the dialog picks no folder."""
        if dialog.choice.is_file() == bool(self.filters & FILES):
            self.currentPath = str(dialog.choice)

    currentPath = property(
        lambda self: self.box.currentText(), lambda self, path: self.box.setEditText(path)
    )


class ctkSliderWidget(StandIn, QWidget):
    API, SIGNALS = ("value",), ("valueChanged(double)",)
    valueChanged = Signal(float)
    decimals = stored(int, "decimals", 2)
    singleStep = stored(float, "singleStep", 1)
    minimum = stored(float, "minimum", 0)
    maximum = stored(float, "maximum", 99)

    def __init__(self, parent):
        super().__init__(parent)
        self.slider = self.hold(QSlider(Qt.Orientation.Horizontal))
        self.slider.valueChanged.connect(lambda steps: self.valueChanged.emit(self.value))

    def slide(self, value):
        self.slider.setRange(
            round(self.minimum / self.singleStep), round(self.maximum / self.singleStep)
        )
        self.slider.setValue(round(value / self.singleStep))

    value = property(lambda self: self.slider.value() * self.singleStep, slide)


class Chooser(StandIn, QWidget):
    """A list of (key, name) that keeps its choice while the list changes, and says when it could not."""

    def __init__(self, parent):
        super().__init__(parent)
        self.box, self.key, self.scene = self.hold(QComboBox()), "", None
        self.box.activated.connect(lambda index: self.choose(self.box.itemData(index)))

    def choose(self, key):
        items = self.items()
        key = key if key in items else "" if self.noneEnabled else next(iter(items), "")
        self.box.clear()
        for each, name in {**({"": "None"} if self.noneEnabled else {}), **items}.items():
            self.box.addItem(name, each)
        self.box.setCurrentIndex(self.box.findData(key))
        if key != self.key:
            self.key = key
            self.announce()

    def watch(self, subject, *events):
        for event in events:
            _observers.append(
                (
                    subject,
                    subject.AddObserver(event, lambda *_: isValid(self) and self.choose(self.key)),
                )
            )


class qMRMLNodeComboBox(Chooser):
    API, SIGNALS = (
        ("setMRMLScene", "currentNode", "setCurrentNode"),
        ("currentNodeChanged(vtkMRMLNode*)",),
    )
    currentNodeChanged = Signal(object)
    nodeTypes, noneEnabled = (
        stored("QStringList", "nodeTypes", ()),
        stored(bool, "noneEnabled", False),
    )

    def setMRMLScene(self, scene):
        self.scene = scene
        self.watch(scene, scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent)
        _observers.append(
            (scene, scene.AddObserver(scene.NodeAboutToBeRemovedEvent, self.removing, -10))
        )
        self.choose("")

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def removing(self, scene, event, node):
        """When its node goes, it moves to the neighbouring row, not to None."""
        if isValid(self) and node.GetID() == self.key and not scene.IsClosing():
            keys = ["", *self.items()]
            row = keys.index(self.key)
            self.choose(keys[row + 1 if row + 1 < len(keys) else row - 1])

    def items(self):
        nodes = self.scene.GetNodes() if self.scene else ()
        return {
            node.GetID(): node.GetName()
            for node in nodes
            if node.GetClassName() in self.nodeTypes and not node.GetHideFromEditors()
        }

    def announce(self):
        self.currentNodeChanged.emit(self.currentNode())

    def currentNode(self):
        return self.scene.GetNodeByID(self.key) if self.key else None

    def setCurrentNode(self, node):
        self.choose(node.GetID() if node else "")


class qMRMLSegmentSelectorWidget(Chooser):
    API = ("setMRMLScene", "setCurrentNode", "currentSegmentID", "setCurrentSegmentID")
    SIGNALS = ("currentSegmentChanged(QString)",)
    currentSegmentChanged = Signal(str)
    noneEnabled, node = stored(bool, "noneEnabled", True), None

    def __init__(self, parent):
        super().__init__(parent)
        self.layout().insertWidget(0, QLabel("Segment:"))
        self.layout().setStretch(1, 1)

    def setMRMLScene(self, scene):
        self.scene = scene

    def setCurrentNode(self, node):
        assert self.scene, "Slicer's widget ignores a node until it has the scene"
        self.node = node
        if node:
            self.watch(
                node, node.GetSegmentation().SegmentAdded, node.GetSegmentation().SegmentRemoved
            )
        self.choose(self.key)

    def items(self):
        segmentation = self.node.GetSegmentation() if self.node else None
        return (
            {each: segmentation.GetSegment(each).GetName() for each in segmentation.GetSegmentIDs()}
            if segmentation
            else {}
        )

    def announce(self):
        self.currentSegmentChanged.emit(self.key)

    def currentSegmentID(self):
        return self.key

    def setCurrentSegmentID(self, key):
        self.choose(key)


class qMRMLTableView(StandIn, QTableWidget):
    API = ("setMRMLTableNode",)

    def setMRMLTableNode(self, node):
        self.setRowCount(node.GetNumberOfRows() if node else 0)
        columns = range(node.GetNumberOfColumns() if node else 0)
        self.setColumnCount(len(columns))
        self.setHorizontalHeaderLabels([node.GetColumnName(column) for column in columns])
        for row in range(self.rowCount()):
            for column in columns:
                self.setItem(row, column, QTableWidgetItem(node.GetCellText(row, column)))
        self.resizeColumnsToContents()


ALL = {
    kind.__name__: kind
    for kind in (
        qMRMLWidget,
        ctkCollapsibleButton,
        ctkPathLineEdit,
        ctkSliderWidget,
        qMRMLNodeComboBox,
        qMRMLSegmentSelectorWidget,
        qMRMLTableView,
    )
}
