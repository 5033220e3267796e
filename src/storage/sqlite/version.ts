import { fileVersion } from '../files.ts';

/** Differs after a commit, which touches only the log until a checkpoint. Needs no driver. */
export const databaseVersion = (file: string): string => `${fileVersion(file)} ${fileVersion(`${file}-wal`)}`;
