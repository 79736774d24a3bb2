"""What a caller who relies on one OpenAPI schema would miss in a later one."""

import math

NOTES = {"title", "description", "examples", "deprecated", "discriminator"}
DEFAULTS = ("default", "x-default")
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
STRUCTURE = {"type", "enum", "const", "properties", "required", "items", "additionalProperties"}
UNDERSTOOD = {*NOTES, *DEFAULTS, *LOWER, *UPPER, *STRUCTURE}


def breaks(released, current):
    return sorted(set(_Comparison(released, current).document()))


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new, self._entered = old, new, set()

    def document(self):
        for kind, named in self.old["components"].items():
            for name in named.keys() - self.new["components"].get(kind, {}).keys():
                yield f"{kind} {name}: is gone"
        for path, methods in self.old["paths"].items():
            for method, old in methods.items():
                at = f"{method.upper()} {path}"
                if new := self.new["paths"].get(path, {}).get(method):
                    yield from self.operation(old, new, at)
                else:
                    yield f"{at}: is gone"

    def operation(self, old, new, at):
        if old["operationId"] != new.get("operationId"):
            yield f"{at}: its operation id has changed"
        if "security" in new and any(w not in new["security"] for w in old.get("security", [{}])):
            yield f"{at}: asks for another key"
        was, now = _inputs(old), _inputs(new)
        for name, (required, _) in now.items():
            if required and not was.get(name, [False])[0]:
                yield f"{at} {name}: is newly required"
        for name, (_, schema) in was.items():
            if name in now:
                yield from self.request(schema, now[name][1], f"{at} {name}")
            else:
                yield f"{at} {name}: is gone"
        was, now = _outputs(old), _outputs(new)
        for name, schema in was.items():
            if name in now:
                yield from self.answer(schema, now[name], f"{at} {name}")
            else:
                yield f"{at} {name}: is gone"

    def request(self, old, new, at):
        """Each form that was taken must still be."""
        if _default(old) not in ((), _default(new)):
            yield f"{at}: its default has changed"
        forms = _forms(new, self.new)
        for form in _forms(old, self.old):
            fitting = [each for each in forms if _within(form, each)]
            found = [self._once(self._request_form, form, each, at) for each in fitting]
            yield from min(found, key=len, default=[f"{at}: no longer takes {_type(form)}"])

    def _request_form(self, old, new, at):
        was, now = _values(old), _values(new)
        if now is not None and (was is None or any(value not in now for value in was)):
            yield f"{at}: takes only {now}"
        for bound in LOWER:
            if new.get(bound, -math.inf) > old.get(bound, -math.inf):
                yield f"{at}: {bound} is now {new[bound]}"
        for bound in UPPER:
            if new.get(bound, math.inf) < old.get(bound, math.inf):
                yield f"{at}: {bound} is now {new[bound]}"
        for keyword in new.keys() - UNDERSTOOD:  # a pattern, say: any change may be a narrowing
            if new[keyword] != old.get(keyword):
                yield f"{at}: has a new {keyword}"
        for name in {*new.get("required", ())} - {*old.get("required", ())}:
            yield f"{at}.{name}: is newly required"
        if _others(old) is not False and _others(new) is False:
            yield f"{at}: no longer takes other fields"
        yield from self._members(self.request, old, new, at)

    def answer(self, old, new, at):
        """Each form that may come must be one that came before. Enums may gain values."""
        forms, now = _forms(old, self.old), _forms(new, self.new)
        for form in now:
            fitting = [each for each in forms if _within(form, each)]
            # Or a policy that lost a parameter would pass for one that never had any.
            namesakes = [each for each in fitting if _identity(each) == _identity(form)]
            found = [self._once(self._answer_form, each, form, at) for each in namesakes or fitting]
            yield from min(found, key=len, default=[f"{at}: may now be {_type(form)}"])

    def _answer_form(self, old, new, at):
        for name in (_present(old) - _present(new)) & new.get("properties", {}).keys():
            yield f"{at}.{name}: may now be missing"
        if "format" in old and old["format"] != new.get("format"):
            yield f"{at}: is no longer a {old['format']}"
        yield from self._members(self.answer, old, new, at)

    def _members(self, compare, old, new, at):
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from compare(field, new["properties"][name], f"{at}.{name}")
            else:
                yield f"{at}.{name}: is gone"
        if "items" in old or "items" in new:
            yield from compare(old.get("items", {}), new.get("items", {}), f"{at}[]")
        others = _others(old), _others(new)
        if any(others) and False not in others:
            yield from compare(*others, f"{at}.*")

    def _once(self, compare, old, new, at):
        """A model may contain itself."""
        pair = id(old), id(new)
        if pair in self._entered:
            return []
        self._entered.add(pair)
        found = list(compare(old, new, at))
        self._entered.remove(pair)
        return found


def _inputs(operation):
    """For each parameter and each type of body: whether it is required, and its schema."""
    body = operation.get("requestBody", {})
    return {
        f"{each['in']} {each['name']}": (each.get("required", False), each["schema"])
        for each in operation.get("parameters", ())
    } | {
        "body" if media == "application/json" else media: (body.get("required"), each["schema"])
        for media, each in body.get("content", {}).items()
    }


def _outputs(operation):
    outputs = {}
    for status, response in operation["responses"].items():
        outputs[status] = {}
        for name, each in (response.get("content", {}) | response.get("headers", {})).items():
            outputs[f"{status} {name}"] = each.get("schema", {})
    return outputs


def _forms(schema, document):
    """A schema's alternatives, with references followed and what stands beside them merged in."""
    if "$ref" in schema:
        inner = [document["components"]["schemas"].get(schema["$ref"].rpartition("/")[2], {})]
    elif isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    elif not (inner := schema.get("anyOf") or schema.get("oneOf")):
        return [schema]
    skipped = {"$ref", "anyOf", "oneOf", *NOTES, *DEFAULTS}
    beside = {key: value for key, value in schema.items() if key not in skipped}
    forms = [form for each in inner for form in _forms(each, document)]
    return [form | beside for form in forms] if beside else forms


def _type(form):
    return form.get("type", "anything")


def _within(narrow, wide):
    kinds = _type(narrow), _type(wide)
    return kinds[1] in ("anything", kinds[0]) or kinds == ("integer", "number")


def _identity(form):
    return _values(form.get("properties", {}).get("name", {})) or form.get("title")


def _values(form):
    return [form["const"]] if "const" in form else form.get("enum")


def _default(schema):
    return tuple(schema[key] for key in DEFAULTS if key in schema)


def _others(form):
    others = form.get("additionalProperties", True)
    return {} if others is True else others


def _present(form):
    """Generated types take a field with a default to be in every answer."""
    fields = form.get("properties", {})
    return {*form.get("required", ()), *(name for name in fields if "default" in fields[name])}
