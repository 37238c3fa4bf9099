kernel void reverse(global float *data) {
  local float tile[256];
  int i = get_local_id(0);
  tile[i] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[255 - i];
}
