import type * as z from 'zod';

/** JSON escapes the C0 controls, but a terminal also obeys DEL and the C1 controls. */
export const escapeControls = (json: string): string =>
  json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** Undefined for a line that is torn, or of another shape. */
export function parseJsonLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
