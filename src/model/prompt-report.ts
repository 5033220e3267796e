import * as z from 'zod';
import { boolean, bulkParser, isRecord, lenient, number, parseJson, text } from './lenient.ts';

const fileSchema = z.object({
  name: text,
  path: text,
  missing: boolean,
  rawChars: number,
  injectedChars: number,
  truncated: boolean,
});

export type InjectedFile = z.infer<typeof fileSchema>;

/** What OpenClaw recorded of the workspace files in a session's latest system prompt. */
export interface PromptReport {
  files: InjectedFile[];
  maxChars?: number;
  totalMaxChars?: number;
}

/** The parts of a row's `systemPromptReport` that are read. */
export const REPORT_FIELDS = ['injectedWorkspaceFiles', 'bootstrapMaxChars', 'bootstrapTotalMaxChars'];

const parseFile = bulkParser(fileSchema);

function parseFields(value: unknown): [InjectedFile[]?, number?, number?] {
  const [files, ...limits] = Array.isArray(value) ? value : [];
  const [maxChars, totalMaxChars] = limits.map((limit) => (typeof limit === 'number' ? limit : undefined));
  return Array.isArray(files) ? [files.flatMap((file) => parseFile(file) ?? []), maxChars, totalMaxChars] : [];
}

/** Reads the values of `REPORT_FIELDS` as a JSON array. Most rows have the same, so equal text gives one object. */
export function promptReportParser(): (json: string) => PromptReport | undefined {
  const known = new Map<string, PromptReport | undefined>();
  return (json) => {
    if (!known.has(json)) {
      const [files, maxChars, totalMaxChars] = parseFields(parseJson(json));
      known.set(json, files ? { files, maxChars, totalMaxChars } : undefined);
    }
    return known.get(json);
  };
}

const partsSchema = <T extends z.ZodType>(part: T): z.ZodType<z.output<T>[] | undefined> =>
  lenient(z.array(lenient(part)).transform((parts) => parts.flatMap((one) => one ?? []) as z.output<T>[]));

const sizeReportSchema = z.object({
  systemPrompt: z.object({ chars: z.number() }),
  injectedWorkspaceFiles: partsSchema(fileSchema),
  skills: lenient(z.object({ entries: partsSchema(z.object({ name: z.string(), blockChars: number })) })),
  tools: lenient(
    z.object({
      schemaChars: number,
      entries: partsSchema(z.object({ name: z.string(), schemaChars: number, summaryChars: number })),
    }),
  ),
});

/** The sizes of what goes with every request and is stored nowhere, in characters. */
export type SizeReport = z.infer<typeof sizeReportSchema>;

export const sizeReportIn = (row: unknown): SizeReport | undefined =>
  sizeReportSchema.safeParse(isRecord(row) && row.systemPromptReport).data;
