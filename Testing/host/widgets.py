"""Stand-ins for the Slicer and CTK widgets that the panel uses. A test holds `API` and `SIGNALS` to the real ones'."""

from PySide6.QtCore import Property, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)
from shiboken6 import isValid

_observers = []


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
    collapsed = stored(bool, "collapsed", False)

    def paintEvent(self, event):
        self.setMaximumHeight(22 if self.collapsed else 16777215)
        super().paintEvent(event)


class ctkPathLineEdit(StandIn, QWidget):
    API, SIGNALS = ("currentPath", "filters", "nameFilters"), ("currentPathChanged(QString)",)
    currentPathChanged = Signal(str)
    filters, nameFilters = 2, ()

    def __init__(self, parent):
        super().__init__(parent)
        self.edit = self.hold(QLineEdit())
        self.edit.textChanged.connect(self.currentPathChanged)

    currentPath = property(
        lambda self: self.edit.text(), lambda self, path: self.edit.setText(path)
    )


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
        self.choose("")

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
        self.setColumnCount(2)
        self.setHorizontalHeaderLabels(
            [node.GetColumnName(column) for column in range(2)] if node else []
        )
        for row in range(self.rowCount()):
            for column in range(2):
                self.setItem(row, column, QTableWidgetItem(node.GetCellText(row, column)))
        self.resizeColumnsToContents()


ALL = {
    kind.__name__: kind
    for kind in (
        qMRMLWidget,
        ctkCollapsibleButton,
        ctkPathLineEdit,
        qMRMLNodeComboBox,
        qMRMLSegmentSelectorWidget,
        qMRMLTableView,
    )
}
