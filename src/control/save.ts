import fs from 'node:fs';
import { asFailure, Refusal, systemCode } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { PRIVATE_FILE } from '../storage/write/files.ts';

/** Never replaces a file, and leaves none behind if the text cannot be finished. */
export async function saveNew(file: string, text: string | AsyncIterable<string>): Promise<void> {
  const handle = await fs.promises.open(file, 'wx', PRIVATE_FILE).catch((error) => {
    throw systemCode(error) === 'EEXIST'
      ? new Refusal('file-exists', t`${file} exists.`, t`Choose another name.`)
      : error;
  });
  try {
    await fs.promises.writeFile(handle, text);
  } catch (error) {
    fs.rmSync(file, { force: true });
    throw (error as Error).name === 'AbortError' ? error : asFailure(error, file);
  } finally {
    await handle.close();
  }
}
