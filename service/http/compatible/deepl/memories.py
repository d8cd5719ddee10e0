"""Translation memories, in DeepL's terms. They are made at /v1/memories."""

from typing import Annotated

from litestar import Router, delete, get
from litestar.params import Parameter

from service.http.compatible.replies import Json, with_warnings
from service.http.gateway import AnyRequest
from service.http.routes.memories import memories_of
from tonle.storage.memories.room import MOST_MEMORIES
from tonle.storage.memories.store import MemoryInfo
from tonle.tasks import in_thread


def _described(info: MemoryInfo) -> Json:
    reply = {
        "translation_memory_id": info.id,
        "name": info.name,
        "source_language": info.source or "",
        "target_languages": [info.target] if info.target else [],
        "segment_count": info.size,
        "creation_time": f"{info.created_at:%Y-%m-%dT%H:%M:%S.%fZ}",
    }
    return with_warnings(reply, info.warnings)


@get()
async def list_memories(
    request: AnyRequest,
    page: Annotated[int, Parameter(ge=0)] = 0,
    page_size: Annotated[int, Parameter(ge=1)] = MOST_MEMORIES,
) -> Json:
    stored = await in_thread("lists of memories", memories_of(request).all)
    listed = stored[page * page_size :][:page_size]
    return {"translation_memories": [_described(info) for info in listed], "total_count": len(stored)}


@get("/{id:str}", sync_to_thread=True)
def get_memory(request: AnyRequest, id: str) -> Json:
    return _described(memories_of(request).info(id))


@delete("/{id:str}", sync_to_thread=True)
def delete_memory(request: AnyRequest, id: str) -> None:
    memories_of(request).delete(id)


router = Router("/translation_memories", route_handlers=[list_memories, get_memory, delete_memory])
