"""What the bodies, queries and replies of all calls share."""

from typing import Any, ClassVar

from rest_framework import serializers
from rest_framework.request import Request

from crowdsite.api.paging import Pages
from crowdsite.common.parameters import LONGEST_SEARCH
from crowdsite.projects.schema import schema_of

Shape = serializers.Serializer[Any]
LARGEST = 2**31 - 1


# A misspelt key is refused, since ignoring it would look like success.
class Strict(Shape):
    prefix: ClassVar[str | None] = None  # of further keys that the call reads itself

    def to_internal_value(self, data: Any) -> Any:
        known = [name for name, field in self.fields.items() if not field.read_only]
        for key in data if isinstance(data, dict) else ():
            if key not in known and not (self.prefix and key.startswith(self.prefix)):
                message = f"{key[:80]!r} is not one of: {', '.join(known)}."
                raise serializers.ValidationError({key[:80]: [message]})
        return super().to_internal_value(data)


class Parameters(Strict):
    @classmethod
    def read(cls, request: Request) -> dict[str, Any]:
        return valid(cls(data={name: value for name, value in request.query_params.items() if value}))


class Query(Parameters):
    page = serializers.IntegerField(default=1, min_value=1)
    page_size = serializers.IntegerField(default=Pages.page_size, min_value=1, max_value=Pages.max_page_size)


class Search(Query):
    q = serializers.CharField(
        default="", allow_blank=True, max_length=LONGEST_SEARCH, help_text="Text to seek."
    )


class Values(serializers.DictField):
    """Shows option ids by their names."""

    def __init__(self, **options: Any) -> None:
        about = 'By question: {"breed": "Pug"}, or for a label set {"tags": ["sky", "sun"]}.'
        options.setdefault("help_text", about)
        super().__init__(**options)

    def to_representation(self, value: Any) -> Any:
        schema = schema_of(self.context["project"])
        return schema.values([pk for pk in value if pk in schema.options])


def valid(shape: serializers.BaseSerializer[Any]) -> Any:
    if shape.initial_data is None:
        raise serializers.ValidationError("The body cannot be null.")
    shape.is_valid(raise_exception=True)
    return shape.validated_data


def whole(low: int = 1, high: int = LARGEST, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=low, max_value=high, **options)
