import type { Installation } from '../storage/installation.ts';
import type { Backend, BackendHost } from './backend.ts';

export async function openEngineBackend(_installation: () => Installation, _host: BackendHost): Promise<Backend> {
  throw new Error('There is no embedded engine yet.');
}
