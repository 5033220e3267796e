import { isInPromptOf, memoryFileJson, readMemory } from '../../../inspect/memory/memory.ts';
import { resolveSession } from '../../../inspect/sessions/resolve.ts';
import { memoryLines } from '../../../view/memory.ts';
import type { App } from '../../app.ts';
import type { Report } from '../../command.ts';

export async function run(app: App, name: string | undefined): Promise<Report> {
  const installation = await app.installation();
  const session = name === undefined ? undefined : await resolveSession(installation, name);
  const memory = await readMemory(installation, session);
  const files = memory.files.map((file) => ({
    ...memoryFileJson(file),
    inPrompt: session && isInPromptOf(file, session),
  }));
  return {
    json: { ...memory, files },
    lines: (width) => memoryLines(memory, installation.profile.memory, session, width),
  };
}
