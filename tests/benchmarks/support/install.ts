// Installs the benchmark's apps from package registries into a cache directory.

import { existsSync, globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { runProgram } from './process.ts';

const CACHE_DIRECTORY = resolve(
  process.env.PILOTHOUSE_APP_CACHE ?? join(import.meta.dirname, '../../../target/benchmark-apps'),
);

/** Calls `install` unless the cache directory `name` holds a finished installation. Returns that directory. */
export async function installOnce(name: string, install: (directory: string) => Promise<unknown>) {
  const directory = join(CACHE_DIRECTORY, name);
  const marker = join(directory, '.installed');
  if (existsSync(marker)) return directory;
  console.error(`Installing ${name} into ${directory}`);
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  await install(directory);
  writeFileSync(marker, '');
  return directory;
}

export async function installPythonPackages(directory: string, requirements: string[], python = 'python3') {
  await runProgram(python, ['-m', 'venv', directory]);
  await runProgram(join(directory, 'bin/pip'), ['install', '--no-compile', ...requirements]);
}

export async function installNpmPackage(directory: string, ...specifiers: string[]) {
  await runProgram('npm', ['install', '--prefix', directory, '--no-audit', '--no-fund', ...specifiers]);
}

export async function installCondaPackage(directory: string, specifier: string) {
  await runProgram('micromamba', ['create', '--yes', '--prefix', directory, '--channel', 'conda-forge', specifier]);
}

/**
 * Unpacks `packages`, and those of their dependencies that the system lacks, into `directory`. No maintainer script
 * runs, so root is not needed and no service starts.
 */
export async function unpackDebianPackages(directory: string, packages: string[]) {
  const plan = await runProgram('apt-get', ['install', '--simulate', '--no-install-recommends', ...packages]);
  const dependencies = plan.matchAll(/^Inst (\S+)/gm).map((match) => match[1]);
  mkdirSync(directory, { recursive: true });
  await runProgram('apt-get', ['download', ...new Set([...packages, ...dependencies])], { cwd: directory });
  for (const archive of globSync('*.deb', { cwd: directory })) {
    await runProgram('dpkg-deb', ['--extract', archive, '.'], { cwd: directory });
    rmSync(join(directory, archive));
  }
}
