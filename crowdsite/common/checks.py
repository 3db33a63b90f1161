from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model

from crowdsite.common.errors import Refused


def save_checked(instance: Model, *, only: list[str] | None = None) -> None:
    """Save after the model's own validation, which pages and the API then share."""
    for field in instance._meta.concrete_fields:
        value = getattr(instance, field.attname)
        if isinstance(value, str) and "\0" in value:
            raise Refused("Text cannot hold a null character.", field=field.name)
    try:
        instance.full_clean()
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise Refused(messages[0], field=None if name == NON_FIELD_ERRORS else name) from error
    instance.save(update_fields=only)
