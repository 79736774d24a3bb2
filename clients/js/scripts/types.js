// Reads the agent's OpenAPI schema on standard input, and writes its types to the file named.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const HEADER = "// Generated from the agent's OpenAPI schema by `make js-types`. Do not edit.\n\n";

// Where src/json.ts carries more than JSON's own types.
const LONG_INTEGER = /\/(unit|previous_unit|event_id|refund_of|seed|Segment\/value)\/anyOf\//;
const SENT_TIME = /\/(Observe|Arm|ArmChange)\//;

const named = (type) => ts.factory.createTypeReferenceNode(type);

function transform({ type, format }, { path }) {
  if (type === "integer" && LONG_INTEGER.test(path)) return named("number | bigint");
  if (format === "date-time" && SENT_TIME.test(path)) return named("string | Date");
}

const types = await openapiTS(await json(process.stdin), { transform });
writeFileSync(process.argv[2], HEADER + astToString(types));
