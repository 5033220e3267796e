import path from 'node:path';
import { scratch, write } from './state.ts';

/** A state directory from a recording's files, whose bytes are kept as Latin-1. */
export function stateFrom(files) {
  const state = scratch();
  for (const [name, bytes] of Object.entries(files)) write(path.join(state, name), Buffer.from(bytes, 'latin1'));
  return state;
}
