"""The scene's memory of what was computed for one object."""

from __future__ import annotations

import uuid
from typing import Any

import slicer

from .source import Source

MARK = "SkeletalLearning.Record"
FORMAT_VERSION = 1


class Record:
    """A hidden node that refers to an input and to each result node by its role. It is saved with the scene.

    Results are found through these references, never by name, so a user's own nodes and copies are left alone.
    """

    def __init__(self, node: Any) -> None:
        self.node, self.scene = node, node.GetScene()

    @classmethod
    def all(cls, scene: Any) -> list[Record]:
        """Every record in the scene."""
        return [
            cls(node) for node in slicer.util.getNodesByClass("vtkMRMLScriptedModuleNode", scene) if node.GetAttribute(MARK)
        ]

    @classmethod
    def find(cls, source: Source) -> Record | None:
        """The record of this object, if it has one."""
        for record in cls.all(source.node.GetScene()):
            if record.node.GetNodeReference("Input") is source.node and record.node.GetParameter("Key") == source.key:
                return record
        return None

    @classmethod
    def create(cls, scene: Any, name: str, source: Source | None = None) -> Record:
        """A new record. Results that were read from a file have no source."""
        node = scene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", f"{name} record")
        node.SetAttribute(MARK, str(FORMAT_VERSION))
        node.SetParameter("Name", name)
        if source:
            node.SetNodeReferenceID("Input", source.node.GetID())
            node.SetParameter("Key", source.key)
        return cls(node)

    @property
    def name(self) -> str:
        """The name of the input, which its results' names start with."""
        return str(self.node.GetParameter("Name"))

    def get(self, role: str) -> Any:
        """The result node with this role, or None."""
        return self.node.GetNodeReference(role)

    def ensure(self, role: str, class_name: str, title: str) -> tuple[Any, bool]:
        """The result node with this role, and whether it had to be made. New nodes go into the record's folder."""
        node = self.get(role)
        if node is not None:
            return node, False
        folder = self.folder()
        node = self.scene.AddNewNodeByClass(class_name, f"{self.name} {title}")
        self.node.SetNodeReferenceID(role, node.GetID())
        hierarchy = self.scene.GetSubjectHierarchyNode()
        hierarchy.SetItemParent(hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(folder, node), folder)
        return node, True

    def folder(self) -> int:
        """The subject-hierarchy folder that holds the results."""
        hierarchy = self.scene.GetSubjectHierarchyNode()
        token = self.node.GetParameter("Folder")
        folder = hierarchy.GetItemByUID(MARK, token) if token else 0
        if not folder:
            folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), f"{self.name} skeleton")
            self.node.SetParameter("Folder", uuid.uuid4().hex)
            hierarchy.SetItemUID(folder, MARK, self.node.GetParameter("Folder"))
        return int(folder)
