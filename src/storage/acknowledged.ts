import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { decode } from './files.ts';
import type { Installation } from './installation.ts';
import { userStateFile } from './own-files.ts';

/** The links that the operator has called right, each with the members it had then. */
export type Acknowledged = Map<string, string[]>;

const fileSchema = z.object({ links: z.record(z.string(), z.array(z.string())) });

export function acknowledgedFile(installation: Installation): string {
  const { detection, paths } = installation;
  const name = 'acknowledged-links.json';
  return detection.owner === 'native'
    ? path.join(paths.stateDir, name)
    : userStateFile(installation, name, paths.configFile);
}

/** A file that cannot be read acknowledges nothing, so its warnings come back. */
export function readAcknowledged(installation: Installation): Acknowledged {
  try {
    const { links } = fileSchema.parse(JSON.parse(decode(fs.readFileSync(acknowledgedFile(installation)))));
    return new Map(Object.entries(links));
  } catch {
    return new Map();
  }
}
