from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """`{{ form }}` and `{{ form.name.as_field_group }}` give the site's own markup."""

    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"
