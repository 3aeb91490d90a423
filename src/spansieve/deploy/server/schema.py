"""The bodies of requests and answers, from which the OpenAPI schema is made."""

from pydantic import BaseModel, ConfigDict, Field


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(description="Independent texts.", examples=[["Ada moved to Oslo."]])
    threshold: float | None = Field(None, ge=0, le=1, description="Give the entities that score at least this.")
    labels: list[str] | None = Field(None, description="Give only entities with these labels.")
    rejected: bool = Field(False, description="Also give the likely spans that lost to an overlapping entity.")


class Entity(BaseModel):
    start: int = Field(description="In Unicode code points.")
    end: int = Field(description="Exclusive.")
    text: str
    label: str
    score: float = Field(description="The estimated chance that boundaries and label are exactly right.")


class Result(BaseModel):
    entities: list[Entity]
    rejected: list[Entity] | None = Field(None, description="Only on request.")


class PredictResponse(BaseModel):
    results: list[Result] = Field(description="One for each text, in order.")


class Health(BaseModel):
    status: str


class Refusal(BaseModel):
    detail: str
