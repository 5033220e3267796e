import * as z from 'zod';

/** A field of outside data that may be absent, and reads as absent when it has the wrong type. */
export const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> =>
  schema.optional().catch(undefined);

export const text = lenient(z.string());
export const number = lenient(z.number());
export const flag = lenient(z.boolean());

const LATEST_DATE = 8.64e15;
export const epochMs = lenient(z.number().min(0).max(LATEST_DATE));

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Looks up a key that came from outside, so that `constructor` finds nothing. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string | undefined): T | undefined {
  return record && key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** How OpenClaw compares names. */
export const fold = (value: string | undefined): string => (value ?? '').trim().toLowerCase();
