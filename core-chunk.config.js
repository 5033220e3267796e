import fs from 'node:fs';
import path from 'node:path';

const [MAIN, APP] = ['src/cli/main.ts', 'src/cli/app.ts'];

/** The files that every command loads. */
async function coreFiles({ build }) {
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm', write: false, metafile: true };
  const { inputs } = (await build({ ...options, entryPoints: [MAIN] })).metafile;
  const core = new Set([MAIN, APP]);
  for (const file of core) {
    for (const { kind, path: imported } of inputs[file]?.imports ?? [])
      if (kind !== 'dynamic-import') core.add(imported);
  }
  return new Set([...core].map((file) => path.resolve(file)));
}

/**
 * esbuild makes a chunk for each set of commands that share a file, and Node takes half a millisecond for each chunk.
 * Here all other files import the core, which is loaded before them anyway, so that it comes as one chunk, not forty.
 */
export const coreChunk = {
  name: 'core-chunk',
  async setup({ esbuild, onLoad }) {
    const core = await coreFiles(esbuild);
    const importOfCore = `import ${JSON.stringify(path.resolve(APP))};`;
    onLoad({ filter: /\.tsx?$/ }, ({ path: file }) =>
      core.has(file) ? undefined : { contents: importOfCore + fs.readFileSync(file, 'utf8'), loader: 'default' },
    );
  },
};
