--- What the server's `kernelLens/status` notifications say of each buffer.
local M = {}

---@class kernel_lens.Status
---@field uri string
---@field targets string[]
---@field busy boolean
---@field missingToolchain? string|vim.NIL
---@field wrongTool? { setting: string, message: string }|vim.NIL
---@field includes string[]

local has_told_of_toolchain = false

---@param buffer integer
---@return kernel_lens.Status?
function M.of(buffer)
  return vim.b[buffer].kernel_lens_status
end

--- Most Python files hold no kernel, and a header has figures only if it has an includer.
---@param buffer integer
---@return boolean
function M.has_target(buffer)
  local status = vim.api.nvim_buf_is_loaded(buffer) and M.of(buffer)
  return status and #status.targets > 0 or false
end

--- Whether an open file includes this buffer's.
---@param buffer integer
---@return boolean
function M.is_included(buffer)
  local path = vim.uv.fs_realpath(vim.api.nvim_buf_get_name(buffer))
  return path ~= nil
    and vim.iter(vim.api.nvim_list_bufs()):any(function(other)
      local status = M.of(other)
      return vim.iter(status and status.includes or {}):any(function(include)
        return vim.uv.fs_realpath(include) == path
      end)
    end)
end

---@param status kernel_lens.Status
function M.receive(status)
  vim.b[vim.uri_to_bufnr(status.uri)].kernel_lens_status = status
  vim.cmd.redrawstatus()
  local wrong = status.wrongTool
  if type(wrong) == 'table' then
    local way_out = ('. Correct `settings.%s` in setup(), or in your config.toml.'):format(
      wrong.setting
    )
    vim.notify_once('kernel-lens: ' .. wrong.message .. way_out, vim.log.levels.WARN)
  end
  local missing = status.missingToolchain
  if type(missing) == 'string' and not has_told_of_toolchain then
    has_told_of_toolchain = true
    vim.notify('kernel-lens misses a tool: run :KernelLens install', vim.log.levels.WARN)
  end
end

return M
