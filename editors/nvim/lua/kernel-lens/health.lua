--- `:checkhealth kernel-lens`
local server = require('kernel-lens.server')

local M = {}

---@param binary string
local function check_toolchain(binary)
  vim.health.start('Toolchain')
  local doctor = vim.system({ binary, 'doctor' }, { text = true }):wait()
  if doctor.code == 0 then
    vim.health.ok('The tools for GPU kernels are there.')
  else
    vim.health.warn('Some tools are missing.', 'Run :KernelLens install.')
  end
  vim.health.info(vim.trim(doctor.stdout .. doctor.stderr))
end

function M.check()
  vim.health.start('kernel-lens')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('kernel-lens needs Neovim 0.11 or later.')
    return
  end
  if server.is_set_up() then
    vim.health.ok('setup() has run.')
  else
    vim.health.error('setup() has not run.', "Call require('kernel-lens').setup().")
  end
  local binary = server.binary()
  if not binary then
    vim.health.error('Cannot find the kernel-lens binary.', server.HOW_TO_INSTALL)
    return
  end
  local version = vim.system({ binary, '--version' }, { text = true }):wait().stdout or ''
  vim.health.ok(('%s at %s'):format(vim.trim(version), binary))
  vim.health.info(
    server.client() and 'The server is running.'
      or 'The server starts with the first file that it can analyse.'
  )
  check_toolchain(binary)
end

return M
