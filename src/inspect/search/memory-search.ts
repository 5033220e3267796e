import { asFailure } from '../../model/errors.ts';
import { breathe } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { type MemoryFile, readMemoryText } from '../memory/files.ts';
import { listWorkspaceFiles } from '../memory/memory.ts';
import type { Sifting } from '../transcripts/sifting.ts';
import { finderFor } from './finder.ts';
import type { Query, Snippet } from './hit.ts';
import { snippetAround } from './hit.ts';

/** The first match in one line of a memory or bootstrap file. */
export interface MemoryHit {
  file: Pick<MemoryFile, 'path' | 'name' | 'agentId'>;
  line: number;
  snippet: Snippet;
}

function linesOf(file: string, { onSkipped }: Sifting): string[] {
  try {
    return readMemoryText(file).split('\n');
  } catch (error) {
    onSkipped(asFailure(error, file).message);
    return [];
  }
}

export async function searchMemory(installation: Installation, query: Query, job: Sifting): Promise<MemoryHit[]> {
  const { text, isRegex, limit = Infinity } = query;
  const files = limit > 0 && installation.can.readFiles ? listWorkspaceFiles(installation, job.onSkipped) : [];
  if (files.length === 0) return [];
  const finder = await finderFor(text, isRegex);
  const hits: MemoryHit[] = [];
  try {
    for (const file of files) {
      const lines = linesOf(file.path, job);
      for (const [index, range] of (await finder.find(lines, job.signal)).entries()) {
        if (range) hits.push({ file, line: index + 1, snippet: snippetAround(lines[index] ?? '', range) });
        if (hits.length >= limit) return hits;
      }
      await breathe(job.signal);
    }
    return hits;
  } finally {
    finder.close();
  }
}

export function memoryHitJson({ file, line, snippet: { before, found, after } }: MemoryHit): object {
  return {
    sessionKey: null,
    agentId: file.agentId,
    file: file.path,
    line,
    role: 'memory',
    snippet: before + found + after,
  };
}
