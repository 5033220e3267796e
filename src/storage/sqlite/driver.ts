import { createRequire } from 'node:module';
import { Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';

export type Parameter = string | number;

/** What node:sqlite and libsql have in common. libsql aborts the process on a boolean parameter. */
export interface SqliteHandle {
  prepare(sql: string): Statement;
  exec(sql: string): void;
  close(): void;
}

export interface Statement {
  all(...parameters: Parameter[]): unknown[];
}

type Driver = new (uri: string, options: { readOnly: true }) => SqliteHandle;

function builtInDriver(): Driver | undefined {
  const { emitWarning } = process;
  // Loading it announces that it is experimental, in the middle of the screen.
  process.emitWarning = () => {};
  try {
    const sqlite = process.getBuiltinModule('node:sqlite') as { DatabaseSync: Driver; backup?: unknown } | undefined;
    // Those older than `backup` may not understand URIs.
    return sqlite?.backup ? sqlite.DatabaseSync : undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

function optionalDriver(): Driver {
  try {
    return createRequire(import.meta.url)('libsql');
  } catch {
    throw new Failure(
      'no-sqlite-driver',
      t`Node ${process.versions.node} cannot read SQLite, and the optional libsql package did not load.`,
      t`Use Node 22.16 or later, or install clawscope with its optional dependencies.`,
    );
  }
}

export const hasBuiltInDriver = (): boolean => builtInDriver() !== undefined;

let driver: Driver | undefined;

/** libsql ignores the option, so the URI has to say `mode=ro` as well. */
export function openSqlite(uri: string): SqliteHandle {
  driver ??= builtInDriver() ?? optionalDriver();
  return new driver(uri, { readOnly: true });
}

/** libsql gives a blob as an ArrayBuffer, node:sqlite as a Uint8Array. */
export type Bytes = ArrayBuffer | Uint8Array;

/** libsql aborts the process on text that is not UTF-8, so stored text is selected as bytes and decoded here. */
export const asText = (expression: string): string => `CAST(${expression} AS BLOB)`;

export const asBuffer = (bytes: Bytes): Buffer =>
  ArrayBuffer.isView(bytes) ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) : Buffer.from(bytes);
