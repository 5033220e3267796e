import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { decode } from './files.ts';
import type { Installation } from './installation.ts';

/** The links that the operator has called right, each with the members it had then. */
export type Acknowledged = Map<string, string[]>;

const fileSchema = z.object({ links: z.record(z.string(), z.array(z.string())) });

/** Nothing of clawscope's belongs in OpenClaw's directory, so for that the file is among the user's own state. */
export function acknowledgedFile({ detection, paths, options }: Installation): string {
  if (detection.owner === 'native') return path.join(paths.stateDir, 'acknowledged-links.json');
  const userState = options.env.XDG_STATE_HOME || path.join(paths.home, '.local', 'state');
  const name = createHash('sha256').update(paths.configFile).digest('hex').slice(0, 16);
  return path.join(userState, 'clawscope', `acknowledged-links-${name}.json`);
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
