"""The scene's memory of what was computed for one object."""

from __future__ import annotations

import base64
import json
import tempfile
import uuid
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from skeletal_learning.io.storage import require_version
from skeletal_learning.loading import load_result
from skeletal_learning.results import KINDS, Kind, Result

from .source import Source

MARK = "SkeletalLearning.Record"
FORMAT_VERSION = 1


class Record:
    """A hidden node that refers to an input and its result nodes, and holds the results' files.

    It is saved with the scene. Results are found through it, never by name, so a user's own nodes
    and copies are left alone.
    """

    def __init__(self, node: Any) -> None:
        require_version(
            "scene's SkeletalLearning record", int(node.GetAttribute(MARK)), FORMAT_VERSION
        )
        self.node = node
        self.scene = node.GetScene()

    @classmethod
    def all(cls, scene: Any) -> list[Record]:
        """A scene's, oldest first."""
        return list(map(cls, _nodes(scene)))

    @classmethod
    def find(cls, source: Source) -> Record | None:
        """The record of this object, if it has one."""
        for node in _nodes(source.node.GetScene()):
            if (
                node.GetNodeReference("Input") is source.node
                and node.GetParameter("Key") == source.key
            ):
                return cls(node)
        return None

    @classmethod
    def showing(cls, result_node: Any) -> Record | None:
        """The record that this node is a result of, if any."""
        for node in _nodes(result_node.GetScene()):
            roles = map(node.GetNthNodeReferenceRole, range(node.GetNumberOfNodeReferenceRoles()))
            if any(
                role != "Input" and node.GetNodeReference(role) is result_node for role in roles
            ):
                return cls(node)
        return None

    @classmethod
    def create(cls, scene: Any, name: str, source: Source | None = None) -> Record:
        """A new record. Results that were read from a file have no source."""
        node = scene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", f"{name} record")
        node.SetAttribute(MARK, str(FORMAT_VERSION))
        if source:
            node.SetNodeReferenceID("Input", source.node.GetID())
            node.SetParameter("Key", source.key)
        record = cls(node)
        record.put("name", name)
        return record

    @property
    def name(self) -> str:
        """The name of the input, which its results' names start with."""
        return str(self.take("name"))

    @property
    def identity(self) -> str:
        """What tells these results from any others, in this scene or another."""
        if not self.node.GetParameter("Identity"):
            self.node.SetParameter("Identity", uuid.uuid4().hex)
        return str(self.node.GetParameter("Identity"))

    @property
    def source(self) -> Source | None:
        """The input, unless it has gone."""
        node = self.node.GetNodeReference("Input")
        return Source.from_key(node, self.node.GetParameter("Key")) if node else None

    def put(self, key: str, value: Any) -> None:
        """Keep anything that JSON can hold."""
        self.node.SetParameter(key, _packed(json.dumps(value).encode()))

    def take(self, key: str) -> Any:
        """What was `put`, or None."""
        text = self.node.GetParameter(key)
        return json.loads(_unpacked(text)) if text else None

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of result that it holds."""
        return [kind for kind in KINDS if self.node.GetParameter(kind)]

    def store(self, result: Result) -> None:
        """Keep a result as its own file, so that it can be exported after the scene is reopened."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "result" + KINDS[result.kind].own_suffix)
            result.save(path)
            self.node.SetParameter(result.kind, _packed(path.read_bytes()))
        distances = getattr(result, "distances", None)
        packed = "" if distances is None else _packed(distances.astype("<f4").tobytes())
        self.node.SetParameter(f"{result.kind}Distances", packed)

    def result(self, kind: Kind) -> Result:
        """A stored result, in RAS."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "result" + KINDS[kind].own_suffix)
            path.write_bytes(_unpacked(self.node.GetParameter(kind)))
            result: Any = load_result(path)
        distances = self.node.GetParameter(f"{kind}Distances")
        if distances:
            result = replace(result, distances=np.frombuffer(_unpacked(distances), "<f4"))
        return result.to_space("RAS")

    def discard(self, kind: Kind, roles: Iterable[str]) -> None:
        """Forget a result, and remove its nodes."""
        for key in (kind, f"{kind}Distances", f"{kind}Measures", f"{kind}Frame"):
            self.node.UnsetParameter(key)
        for node in filter(None, map(self.get, roles)):
            remove_node(node)

    def remove(self, roles: Iterable[str]) -> None:
        """Remove the record, its folder and these of its nodes. Any others stay in the scene."""
        for node in list(filter(None, map(self.get, roles))):
            remove_node(node)
        hierarchy = self.scene.GetSubjectHierarchyNode()
        hierarchy.RemoveItem(self.folder(), False, False)
        self.scene.RemoveNode(self.node)

    def get(self, role: str) -> Any:
        """The result node with this role, or None."""
        return self.node.GetNodeReference(role)

    def ensure(self, role: str, class_name: str) -> tuple[Any, bool]:
        """The result node with this role, and whether it had to be made.

        New nodes go into the record's folder.
        """
        node = self.get(role)
        if node is not None:
            return node, False
        folder = self.folder()
        node = self.scene.AddNewNodeByClass(class_name, f"{self.name} {role}")
        self.node.SetNodeReferenceID(role, node.GetID())
        hierarchy = self.scene.GetSubjectHierarchyNode()
        hierarchy.SetItemParent(
            hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(folder, node), folder
        )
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


def remove_node(node: Any) -> None:
    """Remove a node with its display and storage nodes, which the scene itself would keep."""
    scene = node.GetScene()
    parts = [node, node.GetStorageNode()]
    if node.IsA("vtkMRMLDisplayableNode"):
        parts += map(node.GetNthDisplayNode, range(node.GetNumberOfDisplayNodes()))
    for part in filter(None, parts):
        if scene.IsNodePresent(part):
            scene.RemoveNode(part)


def _nodes(scene: Any) -> list[Any]:
    return [
        node
        for node in slicer.util.getNodesByClass("vtkMRMLScriptedModuleNode", scene)
        if node.GetAttribute(MARK)
    ]


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()


def _unpacked(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))
