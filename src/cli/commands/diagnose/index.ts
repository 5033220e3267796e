import type { CommandSpec } from '../../command.ts';

export const DIAGNOSE_COMMANDS: CommandSpec[] = [];
