"""A small FastAPI application, whose generated OpenAPI document the tests import. Usage: wms.py PORT"""

import datetime
import enum
import sys
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Query
from fastapi.security import APIKeyHeader
from pydantic import BaseModel


def check_key(key: Annotated[str, Depends(APIKeyHeader(name="X-Api-Key"))]) -> None:
    if key != "planted-key":
        raise HTTPException(401)


app = FastAPI(dependencies=[Depends(check_key)])


class State(enum.StrEnum):
    OPEN = "open"
    HELD = "held"


class Site(BaseModel):
    name: str
    door_password: str
    parent: "Site | None" = None


class Lot(BaseModel):
    id: int
    sku: str
    state: State
    received: datetime.date
    site: Site
    extra: dict[str, str] = {}


class Search(BaseModel):
    skus: list[str]
    held_only: bool = False


SHENZHEN = Site(name="深圳仓", door_password="planted-door", parent=Site(name="South", door_password="planted-door"))
LOTS = [
    Lot(id=1, sku="LAMP-08", state=State.OPEN, received=datetime.date(2026, 1, 2), site=SHENZHEN),
    Lot(id=2, sku="LAMP-08", state=State.HELD, received=datetime.date(2026, 1, 9), site=SHENZHEN),
    Lot(id=3, sku="DESK-02", state=State.HELD, received=datetime.date(2026, 1, 9), site=SHENZHEN, extra={"a": "b"}),
]


@app.get("/lots", tags=["stock"])
def list_lots(
    sku: Annotated[list[str] | None, Query()] = None,
    state: State | None = None,
    since: Annotated[datetime.date | None, Query(alias="received[from]")] = None,
    size: Annotated[int, Query(ge=1, le=50)] = 20,
    tenant_id: int | None = None,
    x_trace: Annotated[str | None, Header()] = None,
) -> list[Lot]:
    """Lists lots."""
    lots = [lot for lot in LOTS if not sku or lot.sku in sku]
    lots = [lot for lot in lots if state in (None, lot.state) and (not since or lot.received >= since)]
    return lots[:size]


@app.get("/lots/{lot_id}", tags=["stock"])
def read_lot(lot_id: int) -> Lot:
    for lot in LOTS:
        if lot.id == lot_id:
            return lot
    raise HTTPException(404, "no such lot")


@app.post("/lots/search", tags=["stock"])
def search_lots(search: Search) -> list[Lot]:
    return [lot for lot in LOTS if lot.sku in search.skus and (lot.state == State.HELD or not search.held_only)]


@app.get("/lots/{lot_id}/remove", tags=["stock"])
def remove_lot(lot_id: int) -> None:
    LOTS[:] = [lot for lot in LOTS if lot.id != lot_id]


@app.get("/summary", tags=["stock"])
def summary():
    return {"lots": len(LOTS)}


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]))
