foreach(folder base device job protocol verify measure replay client classify cuda cpu trace)
  add_subdirectory(${folder})
endforeach()
