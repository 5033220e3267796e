import * as z from 'zod';
import { IN_SECONDS, LATEST_DATE, savedNumber, savedTime } from './saved-numbers.ts';

/** A field of outside data that may be absent, and reads as absent when it has the wrong type. */
export const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> =>
  schema.optional().catch(undefined);

export const text = lenient(z.string());
export const number = lenient(z.preprocess(savedNumber, z.number()));
export const boolean = lenient(z.boolean());

const inMilliseconds = z.union([
  z.number().min(IN_SECONDS.below).max(LATEST_DATE),
  z.number().min(0).lt(IN_SECONDS.from),
]);
export const epochMs = lenient(z.preprocess(savedTime, inMilliseconds));

/** The same shape, refusing what `schema` would mend. */
function unforgiving(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodCatch) return unforgiving(schema.unwrap());
  if (schema instanceof z.ZodPipe) return unforgiving(schema.out);
  if (schema instanceof z.ZodOptional) return z.optional(unforgiving(schema.unwrap()));
  if (schema instanceof z.ZodArray) return z.array(unforgiving(schema.element));
  if (schema instanceof z.ZodUnion) return z.union(schema.options.map(unforgiving));
  if (!(schema instanceof z.ZodObject)) return schema;
  return z.object(Object.fromEntries(Object.entries(schema.shape).map(([key, field]) => [key, unforgiving(field)])));
}

/**
 * `safeParse` for data that comes by the thousand, and a schema that changes no sound value. A sound value is checked
 * by compiled code and returned as it is, in a quarter of the time that copying it takes.
 */
export function bulkParser<T>(schema: z.ZodType<T>): (value: unknown) => T | undefined {
  let sound: z.core.$ZodType | undefined;
  return (value) => {
    sound ??= z.compile(unforgiving(schema));
    return z.validate(sound, value) ? (value as T) : schema.safeParse(value).data;
  };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** `isDeepStrictEqual` for parsed JSON that comes by the thousand. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object' || Array.isArray(a) !== Array.isArray(b)) return false;
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length &&
    names.every((name) => isSameJson(Reflect.get(a, name), Reflect.get(b, name)))
  );
}

export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}

/** Looks up a key that came from outside, so that `constructor` finds nothing. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string | undefined): T | undefined {
  return record && key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** How OpenClaw compares names. */
export const fold = (value: string | undefined): string => (value ?? '').trim().toLowerCase();
