import type { PaneDefinition } from '../shell/pane.ts';

export const DOCTOR_PANE: PaneDefinition = {
  id: 'doctor',
  title: 'Doctor',
  actions: [],
  create: () => ({ lines: () => [], move: () => {} }),
};
