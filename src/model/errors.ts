import { t } from './language.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, notFound: 4 } as const;

/** An error meant for the operator: what happened, and what to do next. */
export class Failure extends Error {
  readonly exitCode: number = EXIT.failed;

  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

export class BadInput extends Failure {
  override readonly exitCode = EXIT.usage;
}

export class Refusal extends Failure {
  override readonly exitCode = EXIT.refused;
}

export class NotFound extends Failure {
  override readonly exitCode = EXIT.notFound;
}

const NO_PERMISSION = [t`permission denied`, t`Run as the user who owns it, or correct its permissions.`] as const;

const SYSTEM_ERRORS: Record<string, readonly [cause: string, hint: string]> = {
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  ENOENT: [t`no such file or directory`, t`Check the path, and that it has not been moved.`],
  ENOTDIR: [t`part of the path is not a directory`, t`Check the path.`],
  EISDIR: [t`it is a directory, not a file`, t`Check the path.`],
  ENOSPC: [t`the disk is full`, t`Free some space and try again.`],
  EDQUOT: [t`the disk quota is used up`, t`Free some space and try again.`],
  EFBIG: [t`the file may not grow any larger`, t`Raise the file size limit and try again.`],
  EROFS: [t`the file system is read-only`, t`Mount it writable, or work on a copy.`],
  EMFILE: [t`too many open files`, t`Raise the limit (ulimit -n) and try again.`],
};

export const systemCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export function asFailure(error: unknown, file?: string): Failure {
  if (error instanceof Failure) return error;
  const code = systemCode(error);
  const known = code === undefined ? undefined : SYSTEM_ERRORS[code];
  if (code === undefined || !known) {
    const message = error instanceof Error ? error.message : String(error);
    return new Failure('unexpected', message, t`Run again with CLAWSCOPE_DEBUG=1 for details, and report it.`);
  }
  const path = (error as NodeJS.ErrnoException).path ?? file;
  return new Failure(code.toLowerCase(), path ? `${path}: ${known[0]}` : known[0], known[1]);
}
